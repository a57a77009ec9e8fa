#pragma once

#include <livepool/admin_server.h>

#include <memory>

using SSL_CTX = struct ssl_ctx_st;

namespace livepool::admin {

/// Null for plain HTTP.
using TlsContext = std::shared_ptr<SSL_CTX>;

/// Call before any other use of OpenSSL, which would otherwise free its tables at exit under the
/// feet of our threads and of static objects that are yet to be destroyed.
void initialiseOpenSsl();

/// Throws `std::invalid_argument`, which names the file and its fault.
TlsContext makeServerContext(const ServerTls& files);

}  // namespace livepool::admin
