#include "http/tls.h"

#include <livepool/log.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <new>
#include <stdexcept>
#include <system_error>

#include "os/loaded_files.h"

namespace livepool::admin {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& file) {
  const auto error = ERR_peek_error();
  const char* known = ERR_reason_error_string(error);
  const std::string reason = ERR_SYSTEM_ERROR(error)
                                 ? std::generic_category().message(ERR_GET_REASON(error))
                                 : std::string(known ? known : "it does not match");
  ERR_clear_error();
  throw std::invalid_argument("livepool cannot use " + printable(file) + " as " + what + ": " +
                              reason);
}

TlsContext makeServerContext(const ServerTls& files) {
  initialiseOpenSsl();
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX* raw = context.get();
  SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION);
  SSL_CTX_set_options(raw, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(raw, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  // A cache would let strangers fill our memory. Tickets need none.
  SSL_CTX_set_session_cache_mode(raw, SSL_SESS_CACHE_OFF);
  // The default asks for the passphrase on the program's terminal.
  SSL_CTX_set_default_passwd_cb(raw, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(raw, files.certificateFile.c_str()) != 1) {
    refuse("a PEM certificate", files.certificateFile);
  }
  if (SSL_CTX_use_PrivateKey_file(raw, files.keyFile.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(raw) != 1) {
    refuse("the certificate's key, in PEM and with no passphrase", files.keyFile);
  }
  return context;
}

}  // namespace

void initialiseOpenSsl() { OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr); }

TlsSource serverTlsFrom(const std::optional<ServerTls>& files) {
  if (!files) return [] { return TlsContext(); };
  const ServerTls paths{anchored(files->certificateFile), anchored(files->keyFile)};
  LoadedFiles<TlsContext> loaded({paths.certificateFile, paths.keyFile},
                                 [paths] { return makeServerContext(paths); });
  return [loaded = std::move(loaded), logged = std::string()]() mutable {
    TlsContext context = loaded.current();
    if (std::exchange(logged, loaded.fault()) != loaded.fault() && !logged.empty()) {
      logToStderr("the admin server keeps its old certificate: " + logged);
    }
    return context;
  };
}

}  // namespace livepool::admin
