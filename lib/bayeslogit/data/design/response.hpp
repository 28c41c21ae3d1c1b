// The outcome: which column, which of its values is the event, and how many trials a row stands for.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "bayeslogit/data/design/block_scan.hpp"
#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/data/design/studies/study_design.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct Response : OutcomeKind {
  std::string target;
  std::string positive;
  std::string negative;  // empty if the target had no other value
  bool pooled = false;   // every other value is a non-event
  std::optional<std::string> trials;
  std::optional<std::string> weights;
  std::optional<std::string> offset;

  bool trials_are_non_events = false;  // that column holds only those, as in cbind(events, non_events)
  bool holds_proportions = false;      // the target is the events' share of the trials
  std::vector<std::string> positives;  // if several values are the event; `positive` then lists them
  std::optional<std::string> strata;   // the name of the matched sets: their columns, with commas between them
  std::vector<std::string> strata_columns;
  bool weights_count_sets = false;  // so a set of weight m stands for m sets, and not for one with m times the rows
  // The classes in the order of the output, with any grades that the user listed and no row had. With only two classes,
  // `positive` and `negative` are set as for a binary model, so that the two can be compared.
  std::vector<std::string> shown_classes;
  std::optional<Derivation> condition;  // if the target is no column, but true or false of some
  StudyDesign study;                    // its sampling weights are also `weights`

  Response without_sampling_weights() const;

  // Of the column of the target, the trials, the weights or the offset.
  bool holds_counts(const std::string& column) const { return column != offset && column != study.sampling_weights; }
  bool names_sets(const std::string& column) const {
    return column == strata || std::ranges::count(strata_columns, column) > 0;
  }
};

// Whether a column is named as outcomes often are.
bool has_usual_target_name(const std::string& name);

// Among `candidates`, the column that is plainly the outcome. Fails, listing those that might be, if there is none.
std::size_t guess_target(const Table& table, std::span<const std::size_t> candidates, bool counts, Notes& notes);

// Sets the response's labels from the target's values.
void choose_event(const Table& table, std::size_t target, const std::optional<std::string>& positive,
                  Response& response, Notes& notes);

// For new rows: fails if the target has a value that training gave no meaning, and lists any that are pooled.
void validate_outcomes(const Table& table, const Response& response, Notes& notes);

// A Response at work on one table.
class OutcomeReader {
 public:
  OutcomeReader() = default;
  // Fails if a count, weight or offset is no number.
  OutcomeReader(const Table& table, const Response& response);

  std::size_t target() const { return target_; }
  const std::optional<std::size_t>& trials() const { return trials_; }
  const std::optional<std::size_t>& weights() const { return weights_; }
  const std::optional<std::size_t>& offset() const { return offset_; }
  const std::optional<std::size_t>& strata() const { return strata_; }
  bool trials_are_non_events() const { return trials_are_non_events_; }
  bool has_classes() const { return has_classes_; }
  // The columns that read() needs, and others.
  std::vector<std::size_t> columns_with(std::vector<std::size_t> others) const;
  // Fills two padded columns.
  void read(const TableBlock& block, double* events, double* trials) const;
  // Fills a padded column with each row's class, or −1 for a value that is none of them.
  void read_classes(const TableBlock& block, double* classes) const;
  // For hashes of the rows: what tells a row's outcome apart beyond its events. Mostly 0.
  void read_keys(const TableBlock& block, std::uint64_t* keys) const;

 private:
  // What each value of the target stands for.
  struct Meanings {
    Meanings() = default;
    Meanings(const TableColumn& target, char decimal_mark, const std::map<std::string, double>& by_key, double other);
    void read(const TableBlock& block, std::size_t target, double* out) const;

    double otherwise = 0;
    std::vector<std::pair<double, double>> of_number;
    std::vector<double> of_code;  // at code + 1; empty for a column of numbers
  };

  std::size_t target_ = 0;
  std::optional<std::size_t> trials_;
  std::optional<std::size_t> weights_;
  std::optional<std::size_t> offset_;
  std::optional<std::size_t> strata_;
  bool trials_are_non_events_ = false;
  bool has_classes_ = false;
  double weight_scale_ = 1;
  Meanings events_;
  Meanings classes_;
  std::vector<std::uint64_t> keys_;  // of each class or stratum, at its number + 1
};

// A scan that has each block's outcomes too.
class OutcomeScan : public BlockScan {
 public:
  OutcomeScan(const Table& table, const OutcomeReader& outcomes, std::vector<std::size_t> others = {})
      : BlockScan(table, outcomes.columns_with(std::move(others))), outcomes_(outcomes) {}

  bool next();

  RowValues events;
  RowValues trials;
  RowValues classes;  // if the outcome has any

 private:
  const OutcomeReader& outcomes_;
};

}  // namespace bayeslogit
