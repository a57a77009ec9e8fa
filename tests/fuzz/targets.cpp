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
  static int calls = 0;
  static HttpCodec codec([](const HttpRequest& in) {
    ++calls;
    return HttpResponse{200, "text/plain", {}, decodeQueryComponent(in.target)};
  });
  calls = 0;
  // As a connection does, when the request comes in two pieces and no more follows.
  const auto first = codec.answer(input.substr(0, input.size() / 2), "peer");
  require(first.complete || calls == 0, "half a request is not handled");
  const auto last = first.complete ? first : codec.answer(input, "peer", /*late=*/true);
  require(last.complete && last.bytes.starts_with("HTTP/1.1 "), "every request is answered");
  require(last.bytes.starts_with(first.bytes), "an answer continues the one before");
  require(calls <= 1, "a request is handled once at most");
  return calls == 1;
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{
      {"duration", duration}, {"patch", patch}, {"document", document}, {"request", request}};
  return all;
}

}  // namespace livepool::fuzz
