#include "targets.h"

#include <livepool/log.h>

#include "config/config_json.h"
#include "config/document.h"
#include "config/document_edit.h"
#include "config/values.h"
#include "http/codec.h"

namespace livepool::fuzz {
namespace {

using namespace admin;

void require(bool holds, const char* property) {
  if (!holds) throw std::runtime_error(std::string("it is not true that ") + property);
}

/// Runs `parse`, and gives nothing if it refuses with a message that is safe to show.
template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  std::string message;
  try {
    return parse();
  } catch (const InvalidConfig& refusal) {
    message = refusal.what();
  } catch (const MalformedJson& refusal) {
    message = refusal.what();
  }
  require(!message.empty() && printable(message) == message, "a refusal is printable");
  return std::nullopt;
}

bool duration(std::string_view input) {
  const auto value = attempt([&] { return parseDuration("field", input); });
  if (!value) return false;
  require(*value >= Duration() && *value < off, "a duration is in range");
  require(parseDuration("field", toString(*value)) == *value, "a duration reads back as written");
  return true;
}

bool patch(std::string_view input) {
  const std::vector<std::string> handlers(builtInRejectHandlers.begin(),
                                          builtInRejectHandlers.end());
  const auto value = attempt([&] {
    const PoolConfig parsed = withKnownHandler(parsePatch(parseJsonSettings(input)), handlers);
    checkPatch(parsed);
    return parsed;
  });
  if (!value) return false;
  const std::string written = dumpJson(toJson(*value));
  require(parsePatch(parseJsonSettings(written)) == *value, "a patch reads back as written");
  return true;
}

bool document(std::string_view input) {
  const auto before = attempt([&] { return parseDocument(input, "pools"); });
  if (!before) return false;
  const auto edited = attempt(
      [&] { return editDocument(std::string(input), "pools", "orders", {.queueCapacity = 77}); });
  if (!edited) return true;
  const Document after = parseDocument(*edited, "pools");
  require(after.at("orders").patch.queueCapacity == 77, "an edit takes effect");
  for (const auto& [name, section] : *before) {
    require(name == "orders" || after.at(name).patch == section.patch,
            "an edit spares other pools");
  }
  return true;
}

bool request(std::string_view input) {
  static RequestParser parser;
  // As a connection does, when the request comes in two pieces and no more follows.
  const auto first = parser.parse(input.substr(0, input.size() / 2), "peer");
  const bool decided = first.request || !first.refusal.empty();
  const auto last = decided ? first : parser.parse(input, "peer", /*late=*/true);
  require(last.request.has_value() == last.refusal.empty(), "a request is either taken or refused");
  require(last.interim.starts_with(first.interim), "an answer continues the one before");
  const std::string answer =
      last.request
          ? encodeResponse({200, "text/plain", {}, decodeQueryComponent(last.request->target)},
                           last.request->method)
          : last.refusal;
  require(answer.starts_with("HTTP/1.1 "), "every request is answered");
  return last.request.has_value();
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{
      {"duration", duration}, {"patch", patch}, {"document", document}, {"request", request}};
  return all;
}

}  // namespace livepool::fuzz
