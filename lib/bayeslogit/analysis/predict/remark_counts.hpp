#pragma once

#include <map>
#include "bayeslogit/analysis/predict/scoring_model.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The remarks on all the rows, summed for the notes at the end.
struct RemarkCounts {
  std::map<std::pair<Remark, std::size_t>, std::uint64_t> rows;  // by kind and input
  std::map<std::size_t, std::string> first_new_level;            // by input
  std::shared_ptr<const Message> first_fault;
  std::optional<std::string> format_note;
  std::uint64_t guarded_cells = 0;

  void add(const RowRemark& remark);
  void operator+=(const RemarkCounts& other);
  void describe(const ScoringModel& shared, Notes& notes) const;
};

}  // namespace bayeslogit
