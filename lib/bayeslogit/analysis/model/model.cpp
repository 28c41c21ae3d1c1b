#include "bayeslogit/analysis/model/model.hpp"

#include <algorithm>
#include <filesystem>
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

Totals Provenance::totals() const {
  Totals sum;
  for (const Batch& batch : batches) sum += batch.totals;
  return sum;
}

std::vector<double> Provenance::class_trials() const {
  std::vector<double> sum(batches.front().class_trials.size());
  for (const Batch& batch : batches) std::ranges::transform(sum, batch.class_trials, sum.begin(), std::plus());
  return sum;
}

bool Provenance::has_forgotten() const {
  return std::ranges::any_of(batches, [](const Batch& batch) { return batch.forgotten > 0; });
}

bool Provenance::has_seen(std::uint64_t fingerprint) const {
  const auto is_in = [&](const Batch& batch) {
    return batch.totals.fingerprint == fingerprint || std::ranges::count(batch.file_fingerprints, fingerprint) > 0;
  };
  return fingerprint != 0 && (std::ranges::any_of(batches, is_in) || totals().fingerprint == fingerprint);
}

bool Model::relies_on_laplace() const {
  return method == Method::laplace ||
         (training.is_updated() && std::ranges::any_of(training.batches, &Batch::by_laplace));
}

Batch batch_of(const std::vector<std::string>& paths) {
  Batch batch{paths};
  std::error_code ignored;
  for (std::string& path : batch.files) {
    // /dev/stdin and /dev/fd/63 may be regular files now, and will be something else later.
    if (path == "-" || !std::filesystem::is_regular_file(path, ignored) || path.starts_with("/dev/std") ||
        path.starts_with("/dev/fd/")) {
      path = "-";
    } else if (!path.starts_with('/')) {
      batch.folder = std::filesystem::current_path(ignored);
    }
  }
  return batch;
}

void require_groups(const Model& model, const Option& asker) {
  if (model.encoding.groups.empty())
    fail(Fault::usage, "{} is for a model with a group term such as (1|g), and this one has none.", asker);
}

void require_binary(const Model& model, const Message& work) {
  if (model.response.is_binary()) return;
  fail(Fault::usage, "{} needs a binary outcome without strata, and this model is {}.", work,
       name_of(model.response.family));
}

}  // namespace bayeslogit
