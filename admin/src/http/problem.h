#pragma once

#include <livepool/admin_api.h>

#include <stdexcept>
#include <string>

namespace livepool::admin {

/// A refusal, thrown anywhere below `AdminApi::handle` and answered as an RFC 9457 document.
class Problem : public std::runtime_error {
 public:
  Problem(int status, const std::string& detail, std::string field = {}, HttpHeaders headers = {})
      : std::runtime_error(detail),
        status_(status),
        field_(std::move(field)),
        headers_(std::move(headers)) {}

  HttpResponse response() const;

 private:
  int status_;
  std::string field_;
  HttpHeaders headers_;
};

inline Problem bodyTooLarge() { return {413, "the body is larger than 64 KiB"}; }

}  // namespace livepool::admin
