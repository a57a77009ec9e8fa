#pragma once

#include <livepool/admin_api.h>
#include <livepool/admin_server.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/file_descriptor.h"
#include "support/process.h"
#include "text/json.h"

struct ssl_st;

namespace livepool::test {

using admin::Json;

struct Reply : HttpResponse {
  Json json() const { return admin::parseJson(body); }
  /// Empty if there is none. `name` is in lower case.
  std::string header(std::string_view name) const;
};

std::ostream& operator<<(std::ostream& out, const Reply& reply);

/// Passes if `reply` is a well-formed problem document whose detail holds `detail`.
::testing::AssertionResult isProblem(const Reply& reply, int status, std::string_view detail = {},
                                     std::string_view field = {});

/// A connection to loopback that sends exactly the bytes that it is given. It shares no code with
/// the server, so the two cannot agree on a mistake.
class Wire {
 public:
  /// Throws if it cannot connect. It takes any certificate.
  explicit Wire(int port, bool tls = false);

  /// Returns false if the server no longer listens.
  bool send(std::string_view bytes);
  /// Waits for the next bytes. Empty at the end of the stream.
  std::string receiveSome();
  std::string receiveAll();
  /// Status 0 if the server closed without an answer.
  Reply reply();
  int descriptor() const { return socket_.get(); }

 private:
  admin::FileDescriptor socket_;
  std::shared_ptr<ssl_st> tls_;
};

/// Adds `Host: localhost` unless there is a `Host`, and the body's length.
std::string bytesOf(const HttpRequest& request);
Reply fetch(int port, const HttpRequest& request, bool tls = false);

/// A new certificate for localhost and 127.0.0.1, which can also sign others. Without an `issuer`
/// it is self-signed.
ServerTls makeCertificate(const TempDir& folder, const std::string& name = "server",
                          const std::optional<ServerTls>& issuer = {});

}  // namespace livepool::test
