#include "api/config_routes.h"

#include <charconv>

#include "api/history_json.h"
#include "api/time_json.h"
#include "config/config_json.h"
#include "config/values.h"
#include "http/headers.h"
#include "http/problem.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

// Each of a pool's 256 revisions keeps both.
constexpr std::size_t longestReason = 500;
constexpr std::size_t longestIdempotencyKey = 128;
/// More than there are fields, and few enough to refuse a large body quickly.
constexpr std::size_t mostErrors = 32;
/// The first is 1.
constexpr std::uint64_t noRevision = 0;

std::string entityTag(const ConfigStatus& status) {
  return '"' + std::to_string(status.incarnation) + "-" + std::to_string(status.revision) + '"';
}

/// The revision that `If-Match` names. The pool compares it, under its lock.
std::optional<std::uint64_t> requiredRevision(const Call& call, const ManagedPool& pool) {
  const auto lists = headerValues(call.request.headers, "if-match");
  if (lists.empty()) return std::nullopt;
  const ConfigStatus status = pool.configStatus();
  const std::string current = entityTag(status);
  for (const auto list : lists) {
    if (list == "*") return std::nullopt;
    for (const auto item : split(list, ',')) {
      // A shell takes the quotes off a pasted tag.
      const std::string tag(trimmed(item));
      if (tag == current || '"' + tag + '"' == current) return status.revision;
    }
  }
  return noRevision;
}

std::uint64_t parseRevision(const std::string& name, const std::string& text) {
  if (name == "rollbackTo" && text == "previous") return previousRevision;
  std::uint64_t revision = noRevision;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, revision).ptr == end && revision != noRevision)
    return revision;
  refuseValue(name, text,
              std::string("is not a revision; give its number from the history") +
                  (name == "rollbackTo" ? ", or previous" : ""));
}

void requireAtMost(std::size_t bytes, const char* name, const std::string& text) {
  if (text.size() > bytes)
    throw InvalidConfig(name, "is longer than " + std::to_string(bytes) + " bytes");
}

bool hasFlag(const Query& query, const std::string& name) {
  const auto given = query.find(name);
  return given != query.end() && (given->second.empty() || parseFlag(name, given->second));
}

/// Adds to `change` what the query and the headers say.
ConfigChange completed(ConfigChange change, const Call& call, const ManagedPool& pool) {
  change.source = ChangeSource::http;
  change.client = call.request.client;
  change.ifRevision = requiredRevision(call, pool);
  change.dryRun = hasFlag(call.query, "dryRun");
  for (const auto& [name, value] : call.query) {
    if (name == "revertAfter") change.revertAfter = parseDuration(name, value);
    if (name == "revertWith") change.revertWith = parseRevision(name, value);
    if (name == "keep") change.keep = parseRevision(name, value);
    if (name == "rollbackTo") change.rollbackTo = parseRevision(name, value);
    if (name == "reason") change.reason = value;
  }
  for (const auto key : headerValues(call.request.headers, "idempotency-key"))
    change.idempotencyKey += key;
  requireAtMost(longestReason, "reason", change.reason);
  requireAtMost(longestIdempotencyKey, "Idempotency-Key", change.idempotencyKey);
  return change;
}

HttpResponse applyChange(const Call& call, ManagedPool& pool, ConfigChange change) {
  const bool explains = hasFlag(call.query, "explain");
  try {
    const ChangeResult result = pool.changeConfig(completed(std::move(change), call, pool));
    return jsonResponse(
        explains ? explanationJson(result, pool.kind()) : toJson(result.after.config, pool.kind()),
        {{"ETag", entityTag(result.after)}});
  } catch (const RevisionMismatch& error) {
    throw Problem(412, std::string(error.what()) + "; read it again for its ETag");
  } catch (const ChangeTooLong& error) {
    throw Problem(422, error.what(), error.field())
        .with({{"longestSeconds", seconds(error.longest())}, {"revertWith", error.revision()}});
  }
}

/// Throws a `Problem` that lists every setting which is wrong by itself, if any is.
void checkEach(const std::vector<Setting>& settings, const ManagedPool& pool) {
  Json errors = Json::array();
  for (const Setting& setting : settings) {
    try {
      pool.checkFields(withKnownHandler(parsePatch({setting}), pool.rejectHandlerNames()));
    } catch (const InvalidConfig& error) {
      errors.push_back({{"field", error.field()}, {"detail", error.what()}});
      if (errors.size() == mostErrors) break;
    }
  }
  if (errors.empty()) return;
  throw Problem(422, errors[0]["detail"].get<std::string>(), errors[0]["field"].get<std::string>())
      .with({{"errors", errors}});
}

}  // namespace

HttpResponse getConfig(const Call& call) {
  const auto pool = poolOf(call);
  const ConfigStatus status = pool->configStatus();
  return jsonResponse(toJson(status.config, pool->kind()), {{"ETag", entityTag(status)}});
}

HttpResponse patchConfig(const Call& call) {
  const auto pool = poolOf(call);
  const std::vector<Setting> settings = parseJsonSettings(call.request.body);
  checkEach(settings, *pool);
  return applyChange(call, *pool,
                     {.set = withKnownHandler(parsePatch(settings), pool->rejectHandlerNames())});
}

HttpResponse deleteOverrides(const Call& call) {
  return applyChange(call, *poolOf(call), {.clearOverrides = true});
}

}  // namespace livepool::admin
