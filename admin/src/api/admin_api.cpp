#include <livepool/admin_api.h>
#include <livepool/log.h>

#include <algorithm>

#include "api/access.h"
#include "api/routes.h"
#include "http/codec.h"
#include "http/problem.h"
#include "text/json.h"
#include "text/spelling.h"

namespace livepool {
namespace admin {
namespace {

/// Nothing if `path` does not fit; else its segment for the pattern's braces, if it has any.
std::optional<std::string> match(std::string_view pattern, const Names& path) {
  const auto steps = split(pattern, '/');
  if (steps.size() != path.size()) return std::nullopt;
  std::string argument;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].starts_with('{') && !path[i].empty()) {
      argument = decodePathSegment(path[i]);
    } else if (steps[i] != path[i]) {
      return std::nullopt;
    }
  }
  return argument;
}

Query parseQuery(std::string_view text, const Route& route) {
  Names known(route.queryParameters.begin(), route.queryParameters.end());
  std::erase(known, "");
  Query query;
  for (const auto pair : split(text, '&')) {
    if (pair.empty()) continue;
    const auto equals = std::min(pair.find('='), pair.size());
    const std::string name = decodeQueryComponent(pair.substr(0, equals));
    // A misspelt dryRun must not become a real change.
    if (std::ranges::find(known, name) == known.end()) {
      throw Problem(400,
                    inQuotes(name) + " is not a query parameter of this request, which takes " +
                        (known.empty() ? "none" : joined(known)),
                    excerpt(name));
    }
    const auto value = pair.substr(std::min(equals + 1, pair.size()));
    if (!query.emplace(name, decodeQueryComponent(value)).second) {
      throw Problem(400, "the query parameter " + name + " is given twice", name);
    }
  }
  return query;
}

HttpResponse dispatch(const Services& services, const AccessRules& access,
                      const HttpRequest& request) {
  const std::string_view target = request.target;
  const auto fullPath = target.substr(0, target.find('?'));
  const auto notFound = [&] { return Problem(404, "there is nothing at " + inQuotes(fullPath)); };
  const std::string base = services.pathPrefix + "/";
  // The console's links are relative to the slash.
  if (fullPath == services.pathPrefix) return {308, "text/plain", {{"Location", base}}};
  if (!fullPath.starts_with(base)) throw notFound();

  const Names path = split(fullPath.substr(services.pathPrefix.size()), '/');
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const Route* found = nullptr;
  bool open = false;
  Names allowed;
  for (const Route& route : routes()) {
    if (!match(route.path, path)) continue;
    open = route.open;
    allowed.push_back(route.method);
    if (route.method == "GET") allowed.emplace_back("HEAD");
    if (route.method == method) found = &route;
  }

  // The one guard, before anything says what exists.
  if (!open) access.check(request.headers);
  if (allowed.empty()) throw notFound();
  if (found == nullptr) {
    throw Problem(405, "this path takes " + joined(allowed), {}, {{"Allow", joined(allowed)}});
  }
  if (request.body.size() > largestRequestBody) throw bodyTooLarge();
  const auto query = target.substr(std::min(fullPath.size() + 1, target.size()));
  return found->answer({services, request, *match(found->path, path), parseQuery(query, *found)});
}

Problem currentProblem() {
  try {
    throw;
  } catch (const Problem& problem) {
    return problem;
  } catch (const MalformedJson& error) {
    return {400, std::string(R"(the body must be a JSON object, such as {"corePoolSize": 8}: )") +
                     error.what()};
  } catch (const InvalidConfig& error) {
    return {422, error.what(), error.field()};
  } catch (const RevisionMismatch& error) {
    return {412, error.what()};
  } catch (const PoolShutDown& error) {
    return {409, error.what()};
  } catch (const std::exception& error) {
    return {500, printable(error.what())};
  } catch (...) {
    return {500, "the program threw something that is not a std::exception"};
  }
}

AdminApiOptions& withCheckedPrefix(AdminApiOptions& options) {
  std::string& prefix = options.pathPrefix;
  if (prefix.ends_with('/')) prefix.pop_back();
  const Names steps = split(prefix, '/');
  const auto isPlain = [](auto step) { return !step.empty() && encodeUrlComponent(step) == step; };
  if (!steps.front().empty() || !std::all_of(steps.begin() + 1, steps.end(), isPlain)) {
    throw std::invalid_argument("pathPrefix " + inQuotes(prefix) + " is not a path such as /admin");
  }
  return options;
}

}  // namespace
}  // namespace admin

struct AdminApi::State {
  State(const Registry& registry, const AdminApiOptions& options)
      : access(options.token, options.boundToLoopback), services(registry, options) {}

  admin::AccessRules access;
  admin::Services services;
};

AdminApi::AdminApi(const Registry& registry, AdminApiOptions options)
    : state_(std::make_shared<State>(registry, admin::withCheckedPrefix(options))) {}

HttpResponse AdminApi::handle(const HttpRequest& request) const {
  HttpResponse response;
  try {
    response = admin::dispatch(state_->services, state_->access, request);
  } catch (...) {
    response = admin::currentProblem().response();
  }
  response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  return response;
}

}  // namespace livepool
