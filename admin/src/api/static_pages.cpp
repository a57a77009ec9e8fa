#include "api/static_pages.h"

#include <algorithm>

#include "api/embedded_files.h"
#include "http/problem.h"
#include "text/json.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

constexpr const char* consolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

std::string_view embedded(const std::string& path) {
  const auto files = embeddedFiles();
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  if (file == files.end()) throw Problem(404, "there is no file " + inQuotes(path));
  return file->content;
}

/// For the kinds of file that the build embeds.
const char* contentTypeOf(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "image/svg+xml";
}

/// The schema in openapi.json that describes a field's values.
const char* schemaOf(FieldKind kind) {
  switch (kind) {
    case FieldKind::count:
      return "Count";
    case FieldKind::capacity:
      return "Capacity";
    case FieldKind::duration:
      return "Duration";
    case FieldKind::timeout:
      return "Timeout";
    case FieldKind::flag:
      return "Flag";
    case FieldKind::handler:
      return "Handler";
    case FieldKind::growth:
      return "Growth";
    case FieldKind::text:
      break;
  }
  return "Text";
}

}  // namespace

HttpResponse consoleFile(const std::string& name) {
  return {200,
          contentTypeOf(name),
          {{"Content-Security-Policy", consolePolicy}, {"Referrer-Policy", "no-referrer"}},
          std::string(embedded("console/" + name))};
}

HttpResponse openApiDocument(const std::string& pathPrefix) {
  Json document = parseJson(embedded("openapi.json"));
  document["info"]["version"] = LIVEPOOL_VERSION;
  document["servers"][0]["url"] = pathPrefix.empty() ? "/" : pathPrefix;
  Json& properties = document["components"]["schemas"]["Config"]["properties"];
  for (const auto& field : configFields()) {
    Json& property = properties[field.name];
    property["$ref"] = std::string("#/components/schemas/") + schemaOf(field.kind);
    property["description"] = field.description;
  }
  return {200, "application/json", {}, dumpJson(document, 2) + "\n"};
}

}  // namespace livepool::admin
