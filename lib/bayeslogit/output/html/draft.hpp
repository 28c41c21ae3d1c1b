#pragma once

#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/output/html/page.hpp"
#include "bayeslogit/output/html/table.hpp"

namespace bayeslogit::html {

// A figure has at most this many rows, which fit a printed page.
inline constexpr std::size_t most_rows = 30;

// For figure.mustache.
View figure_view(const Chart& chart);
View figure_view(const Forest& forest);

// What every section of a page is written from, and the files that the sections leave.
class Draft : public Naming {
 public:
  Draft(const Findings& what, const Labels& words, std::span<const std::string> other_paths);

  const Findings& findings;

  // Each gives the view, with a link to download the file. A name that repeats is numbered.
  View figure(const std::string& name, const std::string& title, const Chart& chart);
  View figure(const std::string& name, const std::string& title, const Forest& forest);
  // Past `most` rows, the others are folded away.
  View table(const std::string& name, const ResultTable& table, std::size_t most = most_rows);
  std::vector<SavedFile> take_files() { return std::move(files_); }

  // A report is passed on, so a file that was named by its full path is shown without its folders.
  std::string without_folders(std::string text) const;

 private:
  View save(View view, const std::string& name, const std::string& extension, std::string content);

  std::vector<std::pair<std::string, std::string>> short_names_;  // the longest path first
  std::map<std::string, int> uses_;
  std::vector<SavedFile> files_;
};

}  // namespace bayeslogit::html
