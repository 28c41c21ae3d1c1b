#include "bayeslogit/data/design/studies/survey.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Numbers the ids of one column as they are met. Without a column, every row has the id 0.
class DesignIds {
 public:
  DesignIds(const Table& table, const std::optional<std::string>& name, const Option& asker)
      : table_(table), position_(name ? std::optional(position_of_ids(table, *name)) : std::nullopt), asker_(asker) {
    if (!position_) return;
    const TableColumn& column = table.columns[*position_];
    if (!column.has_all_levels())
      fail(Fault::data, "{} has over 10,000,000 different ids, the limit for {}.", quote(column.name), asker);
    id_of_code_.assign(column.levels.size(), -1);
  }

  const std::optional<std::size_t>& position() const { return position_; }
  const std::string& name_of(std::int32_t id) const { return names_[id]; }

  std::int32_t of_text(const std::string& cell) {
    const auto [found, is_new] = ids_.try_emplace(id_key(cell, table_.decimal_mark), names_.size());
    if (is_new) names_.push_back(cell);
    return found->second;
  }

  std::int32_t of_row(const BlockScan& block, std::size_t n) {
    if (!position_) return 0;
    const TableColumn& column = table_.columns[*position_];
    const std::int32_t code = block.codes(*position_)[n];
    if (code == missing_code) {
      fail(Fault::data,
           "{}, column {}: the value is missing, and {} needs it. Fill it in, or leave such rows out with {}.",
           block.place_of(n), quote(column.name), asker_, Option{"subset"});
    }
    if (id_of_code_[code] < 0) id_of_code_[code] = of_text(column.levels[code]);
    return id_of_code_[code];
  }

 private:
  const Table& table_;
  std::optional<std::size_t> position_;
  Option asker_;
  std::unordered_map<std::string, std::int32_t> ids_;
  std::vector<std::string> names_;
  std::vector<std::int32_t> id_of_code_;
};

// Gives each pair of a stratum and an id one cluster, or without clusters counts each row as one.
class ClusterCounter {
 public:
  explicit ClusterCounter(bool has_clusters) : has_clusters_(has_clusters) {}

  // Returns the cluster, or without clusters the stratum.
  std::int32_t add(std::int32_t stratum, std::int32_t id, std::uint64_t rows) {
    if (stratum >= std::ssize(design.clusters_in)) design.clusters_in.resize(stratum + 1);
    if (!has_clusters_) {
      design.clusters_in[stratum] += rows;
      return stratum;
    }
    if (id >= std::ssize(latest_)) latest_.resize(id + 1, -1);
    std::int32_t& cluster = latest_[id];
    if (cluster >= 0 && design.stratum_of[cluster] == stratum) return cluster;
    const auto [found, is_new] =
        clusters_.try_emplace(static_cast<std::int64_t>(stratum) << 32 | id, design.stratum_of.size());
    if (is_new) {
      design.stratum_of.push_back(stratum);
      ++design.clusters_in[stratum];
    }
    return cluster = found->second;
  }

  SampleDesign design;

 private:
  bool has_clusters_;
  std::unordered_map<std::int64_t, std::int32_t> clusters_;
  std::vector<std::int32_t> latest_;  // the cluster that each id last stood for, which spares most look-ups
};

void require_sampling_weights(const Table& table, const std::string& name) {
  const std::size_t position = index_of(table.columns, name, &TableColumn::name);
  require_numbers(table.columns[position].profile, name, "");
  const std::optional<FoundCell> bad = find_cell(table, position, [](double weight) { return !(weight >= 0); });
  if (!bad) return;
  fail(Fault::data,
       "{}, column {}: the sampling weight is {}. Correct it, or write 0 for a row that is not in the sample.",
       bad->place, quote(name), std::isnan(bad->value) ? "missing" : "negative (" + number_text(bad->value) + ")");
}

void require_variation(const SampleDesign& design, const StudyDesign& study, const DesignIds& strata, Notes& notes) {
  if (design.degrees_of_freedom() == 0) {
    fail(Fault::data, "{}, so nothing shows how much the clusters vary. Check {}.",
         study.strata ? "each stratum has only one cluster" : "there is only one cluster",
         study.strata ? message("{} and {}, or join neighbouring strata", Option{"cluster"}, Option{"design-strata"})
                      : message("{}", Option{"cluster"}));
  }
  std::vector<std::string> lonely;
  for (std::int32_t h = 0; h < std::ssize(design.clusters_in); ++h) {
    if (design.clusters_in[h] == 1) lonely.push_back(strata.name_of(h));
  }
  if (lonely.empty()) return;
  notes.push_back(
      message("{} of {} {} only one cluster, which is compared with the mean of all clusters. That errs towards wide "
              "intervals. If rows were deleted from the file, restore them and use {}.",
              (lonely.size() > 1 ? "the strata " : "the stratum ") + quoted_list(lonely), quote(*study.strata),
              lonely.size() > 1 ? "each have" : "has", Option{"subset"}));
}

}  // namespace

std::size_t position_of_ids(const Table& table, const std::string& name) {
  const auto holds_ids = [&](const TableColumn& column) { return column.is_grouping && column.name == name; };
  return std::ranges::find_if(table.columns, holds_ids) - table.columns.begin();
}

void count_excluded_rows(RowFilter& filter, const StudyDesign& study, ExcludedRows& counts) {
  for (const auto& name : {study.strata, study.cluster, study.imputations}) {
    if (!name) continue;
    filter.counted_by.push_back(filter.columns.size());
    filter.columns.push_back({.name = *name, .needs_spelling = true});
  }
  filter.excluded_rows = &counts;
}

Survey read_survey(Table& table, const StudyDesign& study, const ExcludedRows& excluded, std::size_t tables,
                   Notes& notes) {
  if (study.sampling_weights) require_sampling_weights(table, *study.sampling_weights);
  DesignIds strata(table, study.strata, Option{"design-strata"});
  DesignIds ids(table, study.cluster, Option{"cluster"});
  const std::optional<std::size_t> position = study.cluster ? ids.position() : strata.position();
  ClusterCounter counter(study.cluster.has_value());
  if (position) {
    for (BlockScan block(table, {strata.position().value_or(*position), *position}); block.next(); block.save()) {
      for (std::size_t n = 0; n < block.rows; ++n)
        block.codes(*position)[n] = counter.add(strata.of_row(block, n), ids.of_row(block, n), 1);
    }
  } else {
    counter.add(0, 0, global_rows(table).total);
  }
  for (const auto& [cells, rows] : excluded) {
    if (contains(cells, "") || (study.imputations && table_number(cells.back(), table, *study.imputations) == 0))
      continue;
    counter.add(study.strata ? strata.of_text(cells.front()) : 0,
                study.cluster ? ids.of_text(cells[study.strata ? 1 : 0]) : 0, rows);
  }
  if (!study.cluster) {
    for (std::uint64_t& rows : counter.design.clusters_in) rows = (rows + tables - 1) / tables;
  }
  require_variation(counter.design, study, strata, notes);
  return {std::move(counter.design), position};
}

void scale_sampling_weights(Dataset& data) {
  Response& response = data.response;
  Totals& totals = data.totals;
  const OutcomeReader unweighted(data.table, response.without_sampling_weights());
  const double trials =
      response.trials ? total_outcomes(data.table, unweighted).trials : static_cast<double>(totals.rows_used);
  response.study.weight_scale = trials / totals.trials;
  if (!std::isnormal(response.study.weight_scale))
    fail(Fault::data, "the weights in {} are past what double precision can add up. Rescale them.",
         quote(*response.weights));
  totals.events = totals.events / totals.trials * trials;
  totals.trials = trials;
  data.outcomes = OutcomeReader(data.table, response);
}

}  // namespace bayeslogit
