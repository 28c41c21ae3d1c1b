// Rows on disk and rows shared by ranks must give what one process gives from memory. Ranks are threads here;
// tests/mpi runs real ones.
#include <fmt/format.h>

#include <algorithm>
#include <barrier>
#include <thread>

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/table/sequences.hpp"
#include "bayeslogit/support/parallel/long_list.hpp"
#include "harness/program.hpp"
#include "harness/seeded.hpp"
#include "harness/table_contents.hpp"

namespace bayeslogit::testing {
namespace {

struct Meeting {
  explicit Meeting(std::size_t size) : messages(size), errors(size), everyone(static_cast<std::ptrdiff_t>(size)) {}

  Strings messages;
  Strings errors;
  std::barrier<> everyone;
};

class ThreadTeam : public Communicator {
 public:
  struct Ended {};

  ThreadTeam(Meeting& meeting, std::size_t rank) : meeting_(meeting), rank_(rank) {}

  std::size_t size() const override { return meeting_.messages.size(); }
  std::size_t rank() const override { return rank_; }

  Strings exchange(std::string bytes) const override {
    meeting_.messages[rank_] = std::move(bytes);
    meeting_.everyone.arrive_and_wait();
    if (!std::ranges::all_of(meeting_.errors, &std::string::empty)) throw Ended();
    Strings all = meeting_.messages;
    meeting_.everyone.arrive_and_wait();
    return all;
  }

  void sum(std::span<double> numbers) const override {
    const auto all = gather(std::vector(numbers.begin(), numbers.end()));
    std::ranges::fill(numbers, 0);
    for (const std::vector<double>& each : all) std::ranges::transform(each, numbers, numbers.begin(), std::plus());
  }

 private:
  Meeting& meeting_;
  std::size_t rank_;
};

// Returns the error of the lowest rank that has one.
std::string on_ranks(std::size_t size, const std::function<void(const Communicator&)>& work) {
  Meeting meeting(size);
  const auto run = [&](std::size_t rank) {
    try {
      work(ThreadTeam(meeting, rank));
    } catch (const Error& error) {
      meeting.errors[rank] = error.what();
    } catch (const ThreadTeam::Ended&) {
    }
    meeting.everyone.arrive_and_drop();
  };
  std::vector<std::jthread> threads(size);
  for (std::size_t rank = 0; rank < size; ++rank) threads[rank] = std::jthread(run, rank);
  threads.clear();
  const auto first = std::ranges::find_if_not(meeting.errors, &std::string::empty);
  return first == meeting.errors.end() ? "" : *first;
}

// The level 'late' and the column `mixed`'s text come only in the last rows.
std::string click_rows(std::size_t first, std::size_t count, std::size_t of) {
  std::string text = "id,x,z,site,mixed,w,y\n";
  for (std::size_t n = first; n < first + count; ++n) {
    Seeded random(n);
    const double x = 100 + 10 * random.normal();
    const std::size_t site = random.below(6);
    const bool late = 10 * n > 9 * of;
    text += fmt::format("{},{:.2f},{},{},{},{},{}\n", n * 7919 % 100'003, x,
                        random.chance(0.03) ? "NA" : fmt::format("{:.3f}", random.uniform()),
                        late && site == 0 ? "late" : fmt::format("s{}", site),
                        late ? "many" : std::to_string(random.below(2)), random.below(4),
                        random.normal() < (x - 105) / 10 + 0.1 * static_cast<double>(site) ? "yes" : "no");
  }
  return text;
}

struct TrainingJob {
  Spec spec{"train"};
  DataSource data;
};

struct Trained {
  Trained() = default;
  Trained(TrainingJob options, const Communicator& communicator) {
    options.data.communicator = &communicator;
    training = train(options.spec, options.data, notes, Context::serial());
  }

  Training training;
  Notes notes;
};

void check_same_training(const Trained& found, const Trained& wanted) {
  const Model& a = found.training.model;
  const Model& b = wanted.training.model;
  CHECK(render(found.notes, as_flag) == render(wanted.notes, as_flag));
  CHECK(a.training.totals().fingerprint == b.training.totals().fingerprint);
  CHECK(a.training.batches[0].file_fingerprints == b.training.batches[0].file_fingerprints);
  CHECK(a.training.totals().outcome_hash == b.training.totals().outcome_hash);
  CHECK(a.training.totals().rows_read == b.training.totals().rows_read);
  REQUIRE(found.training.coefficients.size() == wanted.training.coefficients.size());
  // The working weights agree only if the origins and the knots do.
  const Gaussian& posterior = b.posterior.gaussian;
  CHECK(posterior.covariance->whiten(a.posterior.gaussian.mean - posterior.mean).norm() < 1e-5);
  for (std::size_t i = 0; i < wanted.training.coefficients.size(); ++i) {
    CHECK(found.training.coefficients[i].name == wanted.training.coefficients[i].name);
    CHECK(std::abs(found.training.coefficients[i].sd / wanted.training.coefficients[i].sd - 1) < 1e-5);
  }
  CHECK(std::abs(a.log_evidence.value() - b.log_evidence.value()) < 1e-5);
  CHECK(std::abs(found.training.check->shift - wanted.training.check->shift) < 1e-5);
  CHECK(std::abs(found.training.left_out->elpd - wanted.training.left_out->elpd) < 1e-4);
  CHECK(std::abs(found.training.left_out->auc.value() - wanted.training.left_out->auc.value()) < 1e-5);
}

void check_team_agrees(const TrainingJob& options, std::size_t ranks) {
  const Trained single(options, Communicator::single());
  std::vector<Trained> shared(ranks);
  REQUIRE(on_ranks(ranks, [&](const Communicator& communicator) {
            shared[communicator.rank()] = Trained(options, communicator);
          }) == "");
  check_same_training(shared.front(), single);
  for (const Trained& other : shared) {
    CHECK(other.training.model.posterior.gaussian.mean == shared.front().training.model.posterior.gaussian.mean);
    CHECK(render(other.notes, as_flag) == render(single.notes, as_flag));
  }
}

TEST_CASE("ranks read each record once, on its own line, wherever the cuts fall") {
  const TemporaryFolder folder;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Seeded random(seed);
    Strings paths(1 + random.below(3));
    for (std::size_t f = 0; f < paths.size(); ++f) {
      const std::string end = random.pick({"\n", "\r\n", "\r"});
      std::string text = (random.chance(0.3) ? "\xEF\xBB\xBFTitle" + end : "") + "n,note" + end + "0,first" + end;
      for (std::size_t n = random.pick({0, 3, 60}); n > 0; --n) {
        // The quoted lines look like records.
        const std::string lines = "\"a" + end + "1,b" + end + "2,\"\"c\"\"" + end + "3,d\"";
        text += std::to_string(n) + "," + random.pick<std::string>({"e", "5\" pipe", "\"f,g\"", lines, lines, ""});
        text += random.chance(0.1) ? end + end : n > 1 || random.chance(0.5) ? end : "";
      }
      if (f > 0 && random.chance(0.2)) text = "";
      paths[f] = folder.write(std::to_string(f), random.chance(0.15) ? gzipped(text) : text);
    }
    const ReadOptions options{.header = true};
    const TableContents whole(paths, options);
    std::vector<std::optional<TableContents>> shares(2 + random.below(7));
    INFO("seed ", seed);
    REQUIRE(on_ranks(shares.size(), [&](const Communicator& communicator) {
              shares[communicator.rank()].emplace(paths, options, 1, seed % 2 == 0 ? 0 : BlockStore::unlimited,
                                                  communicator);
            }) == "");
    std::vector<Strings> rows;
    std::vector<std::uint64_t> lines;
    for (const std::optional<TableContents>& share : shares) {
      rows.insert(rows.end(), share->rows.begin(), share->rows.end());
      lines.insert(lines.end(), share->lines.begin(), share->lines.end());
      CHECK(render(share->notes, as_flag) == render(whole.notes, as_flag));
      CHECK(share->table.columns[1].levels == whole.table.columns[1].levels);
      CHECK(share->table.columns[1].counts == whole.table.columns[1].counts);
    }
    CHECK(rows == whole.rows);
    CHECK(lines == whole.lines);
  }
}

TEST_CASE("one file is shared evenly, and its ranks agree that text has too many values") {
  const TemporaryFolder folder;
  std::string text = "key\n";
  for (int n = 0; n < 60'000; ++n) text += fmt::format("k{:05}\n", n);
  const Strings paths{folder.write("keys.csv", text)};
  const double distinct = TableContents(paths, {.header = true}).table.columns[0].distinct;
  CHECK(on_ranks(3, [&](const Communicator& communicator) {
          const TableContents share(paths, {.header = true}, 1, BlockStore::unlimited, communicator);
          CHECK(std::abs(std::ssize(share.rows) - 20'000) <= 1);
          CHECK(share.table.columns[0].distinct == distinct);
        }) == "");
}

TEST_CASE("several ranks train the model of one process") {
  const TemporaryFolder folder;
  TrainingJob options;
  options.data.tables = {folder.write("a", click_rows(0, 1300, 1500)), folder.write("b", ""),
                         folder.write("c", gzipped(click_rows(1300, 200, 1500)))};
  SUBCASE("with types, levels, the target and an identifier told from all shares") { check_team_agrees(options, 3); }
  SUBCASE("with ranks that have no rows") {
    options.data.tables = {folder.write("d", gzipped(click_rows(0, 300, 300)))};
    check_team_agrees(options, 3);
  }
  SUBCASE("with weights, imputation and a spline, by EP, from disk") {
    options.spec.set("formula", "y ~ spline(x) + z*site").set("weights", "w").set("missing", "impute");
    options.spec.set("method", "ep");
    options.data.memory = 0;
    check_team_agrees(options, 2);
  }
  SUBCASE("with an offset and a learned scale") {
    options.spec.set("formula", "y ~ x + site").set("offset", "z").set("prior", "site=learn");
    check_team_agrees(options, 2);
  }
  SUBCASE("from thinned rows at first, and with scores in bins") {
    options.data.tables = {folder.write("e", click_rows(0, 130'000, 130'000))};
    options.spec.set("formula", "y ~ x + site");
    check_team_agrees(options, 2);
  }
  SUBCASE("by QR, with notes on collinearity, separation and a huge cell") {
    std::string text = "start,end,leak,y\n";
    std::string spiked = "spike,y\n";
    for (int n = 0; n < 60; ++n) {
      text += fmt::format("{},{},{},{}\n", 1000 * n, 1000 * n + 1e-3 * (n % 7), n % 3 == 0 ? n : -n, n % 3 == 0);
      spiked += fmt::format("{},{}\n", n == 50 ? 99'999 : n, n >= 20 && n < 40);
    }
    options.data.tables = {folder.write("f", spiked)};
    check_team_agrees(options, 3);
    options.data.tables = {folder.write("g", text)};
    options.spec.set("prior", "normal(0,100)");
    check_team_agrees(options, 3);
  }
}

TEST_CASE("several ranks fail with the error of one process") {
  const TemporaryFolder folder;
  for (const std::string bad : {"7,1,1,s1,1,1", "7,oops,1,s1,1,1,no", "7,-1,1,s1,1,1,no", "7,1,1,s1,1,-2,no",
                                "7,1,1,s1,1,1,maybe", "7,1,1,\"s1,1,1,no"}) {
    TrainingJob options;
    options.spec.set("formula", "y ~ log(x) + site").set("weights", "w");
    const std::string tail = click_rows(400, 50, 450);
    options.data.tables = {folder.write("a", click_rows(0, 400, 450) + bad + tail.substr(tail.find('\n')))};
    const auto work = [&](const Communicator& communicator) { Trained(options, communicator); };
    check_phrases(on_ranks(1, work), {"line 402"});
    CHECK(on_ranks(3, work) == on_ranks(1, work));
  }
}

TEST_CASE("identifiers are told across ranks and in bounded memory") {
  const TemporaryFolder folder;
  std::string text = "counter,restarts,shuffled,one_repeat,few\n";
  for (int n = 0; n < 6000; ++n) {
    const int shuffled = n * 7919 % 10'007 * 1000;
    text += fmt::format("{:4},{:4},{:8},{:8},{}\n", n, n % 3000, shuffled, n < 5999 ? shuffled : 0, n % 2);
  }
  const Strings halves{
      folder.write("a", text.substr(0, text.find("3000,   0"))),
      folder.write("b", "counter,restarts,shuffled,one_repeat,few\n" + text.substr(text.find("3000,   0")))};
  for (const std::size_t ranks : {1, 2}) {
    CHECK(on_ranks(ranks, [&](const Communicator& communicator) {
            const Table table = TableContents(halves, {}, 1, 0, communicator).table;
            for (std::size_t column = 0; column < 5; ++column) {
              CHECK(counts_upwards(table, column) == (column == 0));
              CHECK(has_distinct_whole_numbers(table, column, 800) == (column == 0 || column == 2));
            }
            CHECK(has_distinct_whole_numbers(table, 2, 200));
            CHECK(!has_distinct_whole_numbers(table, 4, 200));
          }) == "");
  }
}

TEST_CASE("what is kept for each row shares one budget, and gives it back") {
  const TemporaryFolder folder;
  Notes notes;
  const Dataset data =
      read_training_data({{folder.write("a", click_rows(0, 3000, 3000))}, {}, 60'000}, {}, notes, Context::serial());
  CHECK(data.table.store->held_bytes() <= 60'000);
  CHECK(data.table.store->spilled_bytes() >= 60'000);
  const std::shared_ptr<MemoryBudget> budget = EncodedRows(data, data.encoding).budget();
  const std::size_t left = budget->left();
  CHECK(left + data.table.store->held_bytes() == 60'000);
  budget->give_back(800);
  {
    BlockStore more(budget);
    CHECK(more.allocate(96).memory != nullptr);
    CHECK(more.allocate(1000).memory == nullptr);
  }
  CHECK(budget->left() == left + 800);
}

TEST_CASE("a long list comes back in order from memory and disk, and its copies grow apart") {
  constexpr std::size_t size = 20 * LongList::page_size + 5;
  LongList part;
  for (std::size_t i = 0; i < size; ++i) part.push_back(static_cast<double>(i));
  LongList twice = part;
  twice.append(part);
  for (std::size_t i = 0; i < LongList::page_size; ++i) part.push_back(-1);
  std::vector<double> scratch;
  std::size_t in_place = 0;
  for (std::size_t page = 0; page < twice.page_count(); ++page) {
    for (const double value : twice.page(page, scratch))
      in_place += value == static_cast<double>(in_place % size) ? 1 : 0;
  }
  CHECK(in_place == 2 * size);
  CHECK(!scratch.empty());
}

TEST_CASE("past --memory the output is the same bytes, from a file or a pipe, and nothing is left behind") {
  const Shell shell;
  shell.write("a.csv", click_rows(0, 2500, 2500));
  shell.run("mkdir spill");
  for (const std::string flags : {"a.csv", "<(cat a.csv) --method ep -f 'y ~ spline(x) + z + site' --weights w"}) {
    const std::string train = "TMPDIR=spill bayeslogit train " + flags + " --json -o ";
    const Outcome held = shell.run(train + "held.json");
    CHECK(shell.run(train + "spilled.json --memory 40K").out == held.out);
    CHECK(shell.read("spilled.json") == shell.read("held.json"));
  }
  shell.refuses(1, "TMPDIR=absent bayeslogit train a.csv --memory 40K", {"temporary file in absent", "TMPDIR"});
  shell.refuses(1, "ulimit -f 16; TMPDIR=spill bayeslogit train a.csv --memory 40K", {"cannot write a temporary file"});
  CHECK(shell.run("ls -A spill; test ! -e bayeslogit-model.json").out.empty());
}

}  // namespace
}  // namespace bayeslogit::testing
