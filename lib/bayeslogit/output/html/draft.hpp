#pragma once

#include "bayeslogit/output/html/figures.hpp"
#include "bayeslogit/output/html/page.hpp"
#include "bayeslogit/output/html/table.hpp"

namespace bayeslogit::html {

// What every section of a page is written from, and the files that the sections leave.
class Draft {
 public:
  Draft(const Findings& what, const Labels& words, std::span<const std::string> other_paths);

  const Findings& findings;
  const Labels& labels;
  const Model& model;
  const Encoding& encoding;

  // Each gives the view, with a link to download the file. A name that repeats is numbered.
  View figure(const std::string& name, const std::string& title, const Chart& chart);
  View figure(const std::string& name, const std::string& title, const Forest& forest);
  View table(const std::string& name, const ResultTable& table);
  std::vector<SavedFile> take_files() { return std::move(files_); }

  // A report is passed on, so a file that was named by its full path is shown without its folders.
  std::string without_folders(std::string text) const;

  std::string column_name(std::size_t column) const;
  // The label of a number, or of the level with that index.
  std::string value_name(std::size_t column, double value) const;
  std::string term_name(const std::string& name) const;
  // "died = 1", or that of one class of the outcome.
  std::string event_name(const std::string& outcome = "") const;
  // "risk", or "chance of grade = High".
  std::string risk_name(const std::string& outcome) const;
  std::string level_text() const;     // "95%"
  std::string interval_name() const;  // "credible interval"

 private:
  View save(View view, const std::string& name, const std::string& extension, std::string content);

  std::vector<std::pair<std::string, std::string>> short_names_;  // the longest path first
  std::map<std::string, int> uses_;
  std::vector<SavedFile> files_;
};

}  // namespace bayeslogit::html
