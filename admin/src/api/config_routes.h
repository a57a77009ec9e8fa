#pragma once

#include "api/routes.h"

namespace livepool::admin {

HttpResponse getConfig(const Call& call);
HttpResponse patchConfig(const Call& call);
HttpResponse deleteOverrides(const Call& call);

}  // namespace livepool::admin
