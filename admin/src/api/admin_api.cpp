#include <livepool/admin_api.h>
#include <livepool/log.h>

#include <algorithm>

#include "api/access.h"
#include "api/router.h"
#include "http/codec.h"
#include "http/problem.h"
#include "text/json.h"
#include "text/spelling.h"

namespace livepool {
namespace admin {
namespace {

Query parseQuery(std::string_view text, const Route& route) {
  Names known(route.queryParameters.begin(), route.queryParameters.end());
  std::erase(known, "");
  Query query;
  for (const auto pair : split(text, '&')) {
    if (pair.empty()) continue;
    const auto equals = std::min(pair.find('='), pair.size());
    const std::string name = decodeQueryComponent(pair.substr(0, equals));
    // A misspelt dryRun must not become a real change.
    if (!std::ranges::contains(known, name)) {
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
  const auto fullPath = pathOf(target);
  const auto notFound = [&] { return Problem(404, "there is nothing at " + inQuotes(fullPath)); };
  const std::string base = services.pathPrefix + "/";
  // The console's links are relative to the slash.
  if (fullPath == services.pathPrefix) return {308, "text/plain", {{"Location", base}}};
  if (!fullPath.starts_with(base)) throw notFound();

  const auto [route, argument, open, allowed] =
      matchRoute(request.method, fullPath.substr(services.pathPrefix.size()));
  // The one guard, before anything says what exists.
  if (!open) access.check(request.headers);
  if (allowed.empty()) throw notFound();
  if (route == nullptr) {
    throw Problem(405, "this path takes " + joined(allowed), {}, {{"Allow", joined(allowed)}});
  }
  if (request.body.size() > largestRequestBody) throw bodyTooLarge();
  const auto query = target.substr(std::min(fullPath.size() + 1, target.size()));
  // Scrapers, probes and links add parameters of their own, and an open route changes nothing.
  return route->answer({services, request, argument, open ? Query() : parseQuery(query, *route)});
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
