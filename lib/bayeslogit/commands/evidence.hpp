#pragma once

#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/commands/call.hpp"

namespace bayeslogit {

// How evidence and the report refit.
EvidenceOptions evidence_options(const Call& call);

}  // namespace bayeslogit
