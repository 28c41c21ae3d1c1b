#include "bayeslogit/commands/plot.hpp"

#include <algorithm>
#include <filesystem>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

Plot::Plot(const Call& call) : title(call.spec.text("title").value_or("")), path_(call.spec.text("plot")) {
  const Spec& spec = call.spec;
  const Option plot{"plot", "FILE.svg"};
  for (const char* name : {"labels", "title"}) {
    if (!path_ && spec.has(name)) fail(Fault::usage, "{} is for a figure, and so goes with {}.", Option{name}, plot);
  }
  if (!path_) return;
  if (case_folded(std::filesystem::path(*path_).extension().string()) != ".svg")
    fail(Fault::usage, "{}: the figure is drawn as SVG, so give {} a name that ends in .svg.", printable(*path_),
         Option{"plot"});
  std::vector<std::string> sources = call.model_names();
  for (const auto& more : {call.files, spec.list("over"), spec.list("labels")})
    std::ranges::copy(more, std::back_inserter(sources));
  require_not_an_input(*path_, sources);
  require_writable(*path_);
  if (const auto file = spec.text("labels")) labels_ = Labels(*file, call.context);
}

void Plot::save(const std::string& svg) const { write_atomically(*path_, std::array{std::string_view(svg)}); }

}  // namespace bayeslogit
