#include "sources/etcd_client.h"

#include <livepool/log.h>

#include "text/base64.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;

constexpr auto requestLimit = 3s;
/// A member that has frozen or lost its network sends nothing, like one with nothing to report.
/// Only a new request tells them apart.
constexpr auto quietLimit = 10s;
/// A message holds up to a thousand revisions. Past this, reading the key is the cheaper way.
constexpr std::size_t largestMessage = std::size_t{8} * 1024 * 1024;

/// The gateway writes 64-bit numbers as strings, and leaves out whatever has its default value.
std::int64_t numberIn(const Json& object, const char* key) {
  return std::stoll(object.value(key, "0"));
}

std::string valueIn(const Json& keyValue) { return fromBase64(keyValue.value("value", "")); }

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// etcd's errors are `{"message": ...}`, and on a stream `{"error": {"message": ...}}`.
[[noreturn]] void throwRefusal(const Json& answer) {
  const bool nested = answer.contains("error") && answer["error"].is_object();
  throw Refusal((nested ? answer["error"] : answer).value("message", "it was refused"));
}

/// Passes on the last change in one message of a watch. Returns whether the watch goes on.
bool takeMessage(std::string_view line, const EtcdWatcher& watcher) {
  const Json message = parseJson(line);
  if (!message.contains("result")) throwRefusal(message);
  const Json& result = message["result"];
  // The stream itself stays open after this.
  if (result.value("canceled", false)) {
    if (result.contains("compact_revision")) return false;
    throw std::runtime_error(result.value("cancel_reason", "the watch was cancelled"));
  }
  if (result.value("created", false)) watcher.established();
  if (result.contains("events") && !result["events"].empty()) {
    const Json& last = result["events"].back();
    const bool deleted = last.value("type", "PUT") == "DELETE";
    watcher.changed(deleted ? std::nullopt : std::optional(valueIn(last.at("kv"))));
  }
  return true;
}

}  // namespace

EtcdClient::EtcdClient(const EtcdSourceOptions& options)
    : encodedKey_(toBase64(options.key)), user_(options.user), password_(options.password) {
  if (options.endpoints.empty()) throw std::invalid_argument("no etcd endpoint is given");
  if (options.key.empty()) throw std::invalid_argument("no etcd key is given");
  if (user_.empty() && !password_.empty()) {
    throw std::invalid_argument("an etcd password is given, but no user");
  }
  const bool wantsTls = !options.tls.caFile.empty() || !options.tls.certificateFile.empty();
  for (const auto& endpoint : options.endpoints) {
    members_.push_back(std::make_unique<HttpClient>(endpoint, options.tls, requestLimit));
    if (wantsTls && !endpoint.starts_with("https://")) {
      throw std::invalid_argument("TLS files are given, so the etcd endpoint " +
                                  printable(endpoint) + " must start with https://");
    }
  }
}

template <class Action>
auto EtcdClient::onMember(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    const std::string& url = members_[current_]->url();
    current_ = (current_ + 1) % members_.size();
    throw EtcdError("etcd at " + url + ": " + printable(error.what()));
  }
}

EtcdValue EtcdClient::read() {
  return onMember([&] {
    const Json answer = range();
    const auto revision = numberIn(answer.at("header"), "revision");
    if (!answer.contains("kvs")) return EtcdValue{std::nullopt, 0, revision};
    const Json& found = answer["kvs"].at(0);
    return EtcdValue{valueIn(found), numberIn(found, "mod_revision"), revision};
  });
}

bool EtcdClient::replace(const EtcdValue& old, const std::string& text) {
  Json transaction;
  Json& condition = transaction["compare"][0];
  condition["key"] = encodedKey_;
  condition["target"] = "MOD";
  condition["mod_revision"] = std::to_string(old.modRevision);
  Json& put = transaction["success"][0]["request_put"];
  put["key"] = encodedKey_;
  put["value"] = toBase64(text);
  return onMember([&] { return call("/v3/kv/txn", transaction).value("succeeded", false); });
}

void EtcdClient::watch(const EtcdValue& old, const EtcdWatcher& watcher) {
  Json body;
  body["create_request"]["key"] = encodedKey_;
  body["create_request"]["start_revision"] = std::to_string(old.revision + 1);
  HttpRequest request = requestFor("/v3/watch", body);
  // A member that is cut off from the others then ends the watch, instead of staying silent.
  request.headers.emplace_back("Grpc-Metadata-Hasleader", "true");

  onMember([&] {
    std::string pending;
    members_[current_]->stream(request, quietLimit, [&](std::string_view piece) {
      for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
        if (!takeMessage(std::exchange(pending, {}).append(piece, 0, end), watcher)) return false;
        piece.remove_prefix(end + 1);
      }
      return pending.append(piece).size() <= largestMessage;
    });
  });
}

void EtcdClient::interrupt() {
  for (const auto& member : members_) member->interrupt();
}

HttpRequest EtcdClient::requestFor(const std::string& path, const Json& body) const {
  HttpRequest request{.method = "POST", .target = path, .body = dumpJson(body)};
  if (!token_.empty()) request.headers.emplace_back("Authorization", token_);
  return request;
}

Json EtcdClient::range() {
  const Json body{{"key", encodedKey_}};
  if (user_.empty()) return call("/v3/kv/range", body);
  try {
    if (!token_.empty()) return call("/v3/kv/range", body);
  } catch (const Refusal&) {
    // It has expired, or its member has restarted. Logging in costs etcd too much to do each time.
    token_.clear();
  }
  token_ = logIn();
  return call("/v3/kv/range", body);
}

std::string EtcdClient::logIn() {
  try {
    return call("/v3/auth/authenticate", {{"name", user_}, {"password", password_}}).at("token");
  } catch (const Refusal& refusal) {
    // As etcd's own client does, so that a fleet can get its credentials before `auth enable`.
    if (std::string_view(refusal.what()).ends_with("authentication is not enabled")) return {};
    throw;
  }
}

Json EtcdClient::call(const std::string& path, const Json& body) {
  const HttpResponse response = members_[current_]->send(requestFor(path, body));
  if (!response.body.starts_with('{')) {
    const char* advice = response.status == 404 ? "; if this is etcd, its JSON gateway is off: add "
                                                  "'enable-grpc-gateway: true' to its config file"
                                                : "";
    throw std::runtime_error("status " + std::to_string(response.status) + ": " +
                             excerpt(trimmed(response.body)) + advice);
  }
  Json answer = parseJson(response.body);
  if (response.status != 200) throwRefusal(answer);
  return answer;
}

}  // namespace livepool::admin
