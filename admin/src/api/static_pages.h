#pragma once

#include <livepool/admin_api.h>

#include <string>

namespace livepool::admin {

/// Throws a `Problem` of 404.
HttpResponse consoleFile(const std::string& name);

/// openapi.json, completed with the fields of the field table.
HttpResponse openApiDocument(const std::string& pathPrefix);

}  // namespace livepool::admin
