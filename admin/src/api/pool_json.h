#pragma once

#include <livepool/diagnosis.h>
#include <livepool/managed_pool.h>

#include "text/json.h"

/// The documents of docs/http-api.md.
namespace livepool::admin {

Json refusedDocumentsJson(const Registry& registry);
Json poolJson(const ManagedPool& pool, const Json& refusedDocuments);
Json tasksJson(const ManagedPool& pool);
Json growthJson(const ManagedPool& pool);
Json diagnosisJson(const Diagnosis& diagnosis);

}  // namespace livepool::admin
