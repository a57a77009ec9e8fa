#pragma once

#include <livepool/admin_api.h>

#include <stdexcept>
#include <string>

#include "text/json.h"

namespace livepool::admin {

/// A refusal, thrown anywhere below `AdminApi::handle` and answered as an RFC 9457 document.
class Problem : public std::runtime_error {
 public:
  Problem(int status, const std::string& detail, std::string field = {}, HttpHeaders headers = {})
      : std::runtime_error(detail),
        status_(status),
        field_(std::move(field)),
        headers_(std::move(headers)) {}

  /// The same, with more members for its document.
  Problem with(const Json& members) && {
    extensions_.update(members);
    return std::move(*this);
  }
  HttpResponse response() const;

 private:
  int status_;
  std::string field_;
  HttpHeaders headers_;
  Json extensions_ = Json::object();
};

inline Problem bodyTooLarge() { return {413, "the body is larger than 64 KiB"}; }

}  // namespace livepool::admin
