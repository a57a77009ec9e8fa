#include "config/config_json.h"

namespace livepool::admin {
namespace {

/// Keeps an object's members as they were written, and builds nothing of what is nested in them.
class SettingsReader final : public nlohmann::json_sax<Json> {
 public:
  std::vector<Setting> settings;

  bool null() override { return value({}, Form::null); }
  bool boolean(bool flag) override { return value(flag ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return value(text); }
  bool string(std::string& text) override { return value(text, Form::text); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }

  bool key(std::string& name) override {
    if (depth_ == 1) settings.push_back({name, {}, Form::structure});
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return ++depth_ > 0; }
  bool start_array(std::size_t /*size*/) override { return ++depth_ > 1; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw malformed(error);
  }

 private:
  using Form = Setting::Form;

  bool value(const std::string& text, Form form = Form::literal) {
    if (depth_ == 1) {
      settings.back().value = text;
      settings.back().form = form;
    }
    return depth_ > 0;
  }

  int depth_ = 0;
};

}  // namespace

std::vector<Setting> parseJsonSettings(std::string_view text) {
  if (text.empty()) throw MalformedJson("it is empty");
  // The library would take one for the end of the text.
  if (text.contains('\0')) {
    throw MalformedJson("it has a zero byte, so it is not UTF-8 text");
  }
  SettingsReader reader;
  if (!Json::sax_parse(text, &reader)) throw MalformedJson("it does not start with {");
  return std::move(reader.settings);
}

Json toJson(const ConfigField& field, const FieldValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* count = std::get_if<int>(&value); count && *count != unbounded) return *count;
  return field.format(value);
}

Json toJson(const PoolConfig& patch) {
  Json object = Json::object();
  for (const auto& field : configFields()) {
    if (const auto value = field.givenIn(patch)) object[field.name] = toJson(field, *value);
  }
  return object;
}

Json toJson(const ResolvedConfig& config, PoolKind kind) {
  Json object = Json::object();
  for (const auto& field : configFields()) {
    if (field.appliesTo(kind)) object[field.name] = toJson(field, field.valueIn(config));
  }
  return object;
}

}  // namespace livepool::admin
