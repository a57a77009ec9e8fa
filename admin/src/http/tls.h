#pragma once

#include <livepool/admin_server.h>

#include <functional>
#include <memory>
#include <optional>

using SSL_CTX = struct ssl_ctx_st;

namespace livepool::admin {

/// Null for plain HTTP.
using TlsContext = std::shared_ptr<SSL_CTX>;

/// Call before any other use of OpenSSL, which would otherwise free its tables at exit under the
/// feet of our threads and of static objects that are yet to be destroyed.
void initialiseOpenSsl();

/// Gives the context for the next connection. For one thread.
using TlsSource = std::function<TlsContext()>;

/// Follows the files as they are renewed; without any, it is plain HTTP. Throws
/// `std::invalid_argument`, which names the file and its fault. A later fault is only logged.
TlsSource serverTlsFrom(const std::optional<ServerTls>& files);

}  // namespace livepool::admin
