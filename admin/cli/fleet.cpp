#include "fleet.h"

#include <livepool/log.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <set>
#include <thread>

#include "api/access.h"
#include "http/codec.h"
#include "text/base64.h"
#include "text/spelling.h"

namespace livepool::cli {
namespace {

constexpr std::chrono::seconds requestLimit{10};
constexpr std::size_t mostAtOnce = 64;

/// The admin API's URL beside a scrape URL, which keeps the scheme and any path prefix.
std::string adminUrlOf(const std::string& scrapeUrl, int adminPort) {
  const auto hostStart = scrapeUrl.find("//") + 2;
  const auto pathStart = std::min(scrapeUrl.find('/', hostStart), scrapeUrl.size());
  std::string origin = scrapeUrl.substr(0, pathStart);
  std::string path = scrapeUrl.substr(pathStart, scrapeUrl.find('?') - pathStart);
  if (adminPort != 0) {
    const auto colon = origin.rfind(':');
    if (colon >= hostStart && !origin.ends_with(']')) origin.erase(colon);
    origin += ":" + std::to_string(adminPort);
  }
  return origin + path.substr(0, path.rfind('/'));
}

Login instanceLogin() {
  const auto token = admin::resolveToken(std::nullopt);
  if (!token) return {"", "a token is needed; set LIVEPOOL_ADMIN_TOKEN"};
  return {"Bearer " + *token, "the token is wrong; check LIVEPOOL_ADMIN_TOKEN"};
}

/// The admin token is the instances', and Prometheus does not get it.
Login prometheusLogin() {
  const std::string bearer = "LIVEPOOL_PROMETHEUS_TOKEN";
  const std::string basic = "LIVEPOOL_PROMETHEUS_USER and LIVEPOOL_PROMETHEUS_PASSWORD";
  const char* token = std::getenv(bearer.c_str());
  const char* user = std::getenv("LIVEPOOL_PROMETHEUS_USER");
  const char* password = std::getenv("LIVEPOOL_PROMETHEUS_PASSWORD");
  if (!user && !password) {
    if (!token) return {"", "a login is needed; set " + basic + ", or " + bearer};
    return {"Bearer " + admin::checkedToken(token, bearer), "it refuses " + bearer};
  }
  if (token) throw UsageError("set either " + bearer + " or " + basic + ", not both");
  if (!user || !password) throw UsageError("set both " + basic + ", or neither");
  return {"Basic " + admin::toBase64(std::string(user) + ":" + password), "it refuses " + basic};
}

std::vector<std::string> discover(const Invocation& invocation) {
  Instance prometheus(invocation.prometheus, invocation.tls, prometheusLogin());
  std::set<std::string> urls;
  std::set<std::string> jobs;
  try {
    const Json answer = prometheus.get("/api/v1/targets?state=active");
    for (const Json& target : answer.at("data").at("activeTargets")) {
      const std::string job = target.at("labels").value("job", "");
      jobs.insert(job);
      if (job == invocation.job) {
        urls.insert(adminUrlOf(text(target.at("scrapeUrl")), invocation.adminPort));
      }
    }
  } catch (const std::exception& error) {
    throw std::runtime_error("Prometheus at " + prometheus.url() + ": " + error.what());
  }
  if (urls.empty()) {
    throw std::runtime_error("Prometheus has no target of job " + admin::inQuotes(invocation.job) +
                             admin::suggestion(invocation.job, {jobs.begin(), jobs.end()}));
  }
  return {urls.begin(), urls.end()};
}

std::vector<std::string> urlsOf(const Invocation& invocation) {
  if (!invocation.prometheus.empty()) return discover(invocation);
  if (!invocation.urls.empty()) return invocation.urls;
  const char* inherited = std::getenv("LIVEPOOL_URL");
  return {inherited != nullptr ? inherited : "http://127.0.0.1:9464"};
}

Outcome askOne(Instance& instance, const std::function<Json(Instance&)>& question) {
  try {
    return {instance.url(), Outcome::Kind::done, question(instance)};
  } catch (const admin::Unreachable& error) {
    return {instance.url(), Outcome::Kind::unreachable,
            std::string("unavailable: ") + error.what()};
  } catch (const std::exception& error) {
    return {instance.url(), Outcome::Kind::refused, error.what()};
  }
}

}  // namespace

Instance::Instance(const std::string& url, const ClientTls& tls, Login login)
    : client_(url, tls, requestLimit), login_(std::move(login)) {}

Json Instance::send(HttpRequest request) {
  if (!login_.authorization.empty()) {
    request.headers.emplace_back("Authorization", login_.authorization);
  }
  const HttpResponse response = client_.send(request);
  if (response.status == 401) throw std::runtime_error(login_.refusal);
  // A proxy with nothing behind it, or an instance that is held up and says why.
  if (response.status >= 502) {
    const std::string status = "status " + std::to_string(response.status);
    const bool explained = response.contentType == "application/problem+json";
    throw admin::Unreachable(explained ? admin::parseJson(response.body).value("detail", status)
                                       : status);
  }
  if (!response.contentType.contains("json")) {
    throw std::runtime_error("answered " + std::to_string(response.status) +
                             " and no JSON: " + admin::inQuotes(admin::trimmed(response.body)));
  }
  Json answer = admin::parseJson(response.body);
  if (response.status == 200) return answer;
  // An instance that is on its way out must not hold up a change to the rest.
  if (response.status == 409) throw admin::Unreachable(answer.value("detail", "it is shut down"));
  throw std::runtime_error(answer.value("detail", "answered " + std::to_string(response.status)));
}

std::string poolPath(const std::string& pool, const std::string& rest) {
  return "/pools/" + admin::encodeUrlComponent(pool) + rest;
}

Fleet::Fleet(const Invocation& invocation)
    : plural_(invocation.urls.size() > 1 || !invocation.prometheus.empty()),
      json_(invocation.json) {
  try {
    const Login login = instanceLogin();
    for (const auto& url : urlsOf(invocation)) {
      instances_.push_back(std::make_unique<Instance>(url, invocation.tls, login));
    }
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

Outcomes Fleet::ask(const std::function<Json(Instance&)>& question, Outcomes earlier) {
  Outcomes outcomes = std::move(earlier);
  outcomes.resize(instances_.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < outcomes.size(); i = next++) {
      if (outcomes[i].done()) outcomes[i] = askOne(*instances_[i], question);
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(instances_.size(), mostAtOnce)) helpers.emplace_back(work);
  work();
  helpers.clear();
  return outcomes;
}

Exit Fleet::report(const Outcomes& outcomes, const std::function<void(const Json&)>& show) const {
  if (json_) {
    printJson(toJson(outcomes));
    return finish(outcomes);
  }
  for (const auto& outcome : outcomes) {
    if (!outcome.done()) continue;
    if (plural_) printLine("== " + outcome.url);
    show(outcome.result);
    if (plural_) printLine("");
  }
  return finish(outcomes);
}

Json Fleet::toJson(const Outcomes& outcomes) const {
  Json rows = Json::array();
  for (const auto& outcome : outcomes) {
    if (!plural_ && outcome.done()) return outcome.result;
    Json& row = rows.emplace_back();
    row["url"] = outcome.url;
    row[outcome.done() ? "result" : "error"] = outcome.result;
  }
  return plural_ ? Json{{"instances", rows}} : rows.front();
}

Exit Fleet::finish(const Outcomes& outcomes) const {
  std::cout.flush();
  admin::Names done;
  for (const auto& outcome : outcomes) {
    if (outcome.done()) {
      done.push_back(outcome.url);
    } else {
      logToStderr(printable(outcome.url + ": " + text(outcome.result)));
    }
  }
  if (done.size() == outcomes.size()) return Exit::done;
  if (done.empty()) return Exit::failed;
  logToStderr(printable("done on " + std::to_string(done.size()) + " of " +
                        std::to_string(outcomes.size()) + " instances: " + admin::joined(done)));
  return Exit::partial;
}

Table::Row Fleet::labelled(const std::string& instance, Table::Row row) const {
  if (plural_) row.insert(row.begin(), instance);
  return row;
}

}  // namespace livepool::cli
