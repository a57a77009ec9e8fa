#include "http/problem.h"

#include "http/codec.h"
#include "text/json.h"

namespace livepool::admin {

HttpResponse Problem::response() const {
  Json document = Json::object();
  document["status"] = status_;
  document["title"] = reasonPhrase(status_);
  document["detail"] = what();
  if (!field_.empty()) document["field"] = field_;
  return {status_, "application/problem+json", headers_, dumpJson(document) + "\n"};
}

}  // namespace livepool::admin
