#include "text/json.h"

#include <livepool/log.h>

namespace livepool::admin {
namespace {

constexpr int deepestNesting = 32;

}  // namespace

MalformedJson malformed(const Json::exception& error) {
  std::string_view message = error.what();
  message.remove_prefix(message.find(' ') + 1);  // the library's own number for the error
  return MalformedJson{printable(message.substr(0, 200))};
}

Json parseJson(std::string_view text) {
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > deepestNesting) throw MalformedJson("it is nested too deeply");
      return true;
    });
  } catch (const Json::exception& error) {
    throw malformed(error);
  }
}

std::string dumpJson(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace livepool::admin
