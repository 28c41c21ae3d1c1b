#include <algorithm>
#include <atomic>
#include <numeric>
#include <sstream>
#include <thread>

#include "bayeslogit/base/file.hpp"
#include "bayeslogit/base/name_index.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/parallel/block_store.hpp"
#include "bayeslogit/parallel/loops.hpp"
#include "support/refusal.hpp"
#include "support/temporary_folder.hpp"

#include <sys/resource.h>

#include <csignal>

namespace bayeslogit::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::size_t> first_numbers(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::string contents_of(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

void replace_file(const std::string& path, const std::vector<std::string_view>& pieces) {
  write_atomically(path, pieces);
}

std::ptrdiff_t files_in(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

// While it lives, a write past `bytes` fails as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lower{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

TEST_CASE("each job is run once, and committed in order by the worker that ran it") {
  for (const int workers : {1, 2, 7}) {
    for (const std::size_t count : {0, 1, 3, 200}) {
      std::vector<std::size_t> held(workers);
      std::vector<std::size_t> committed;
      const auto work = [&](std::size_t i, int worker) {
        if (i % 16 == 0) std::this_thread::yield();
        held[worker] = i;
      };
      for_each_in_order(workers, count, work, [&](std::size_t, int worker) { committed.push_back(held[worker]); });
      CHECK(committed == first_numbers(count));

      std::vector<int> runs(count);
      for_each_index(workers, count, [&](std::size_t i, int) { ++runs[i]; });
      CHECK(runs == std::vector<int>(count, 1));
    }
  }
}

TEST_CASE("the earliest job's failure is reported, though a later job fails first") {
  std::atomic<bool> later_failed = false;
  const auto work = [&](std::size_t i, int) {
    if (i == 10) later_failed.wait(false);
    if (i == 11) {
      later_failed = true;
      later_failed.notify_all();
    }
    if (i == 10 || i == 11) throw std::runtime_error(std::to_string(i));
  };
  std::vector<std::size_t> committed;
  CHECK_THROWS_WITH(for_each_in_order(3, 100, work, [&](std::size_t i, int) { committed.push_back(i); }), "10");
  CHECK(committed == first_numbers(10));

  later_failed = false;
  CHECK_THROWS_WITH(for_each_index(3, 100, work), "10");
}

TEST_CASE("a failure to take or to commit a job comes after the jobs before it") {
  for (const bool in_take : {true, false}) {
    int taken = 0;
    int committed = 0;
    const auto count = [](int& counter, bool fails) {
      if (fails && counter == 20) throw std::runtime_error("stop");
      return ++counter < 1000;
    };
    const Pipeline pipeline{[&](int) { return count(taken, in_take); }, [](int) {},
                            [&](int) { count(committed, !in_take); }};
    CHECK_THROWS_WITH(run_in_order(4, pipeline), "stop");
    CHECK(committed == 20);
  }
}

TEST_CASE("an atomic write keeps permissions and links, and leaves no other file") {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old and longer");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("model", folder.path("link"));
  replace_file(folder.path("link"), {"ne", "", "w"});
  CHECK(contents_of(path) == "new");
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(files_in(folder) == 2);
}

TEST_CASE("a write that fails leaves the old file whole") {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old");
  check_refusal(Fault::data, {"cannot write", path}, [&] {
    const FileSizeLimit limit(4);
    replace_file(path, {"far too long"});
  });
  CHECK(contents_of(path) == "old");
  CHECK(files_in(folder) == 1);

  CHECK_NOTHROW(require_writable(folder.path("new")));
  check_refusal(Fault::data, {"cannot write", "absent/model"}, [&] { require_writable(folder.path("absent/model")); });
  check_refusal(Fault::data, {"directory"}, [&] { require_writable(folder.path()); });
  check_refusal(Fault::usage, {"empty"}, [] { require_writable(""); });
}

TEST_CASE("arrays past the memory budget come back from the disk") {
  BlockStore store(std::make_shared<MemoryBudget>(1000));
  std::vector<BlockStore::Handle> handles;
  std::vector<double> scratch;
  for (int i = 0; i < 6; ++i) {
    double* data = BlockStore::prepare(handles.emplace_back(store.allocate(37)), scratch);
    std::iota(data, data + 37, 100 * i);
    store.save(handles.back(), data);
  }
  CHECK(store.held_bytes() <= 1000);
  CHECK(store.spilled_bytes() > 0);
  for (int i = 0; i < 6; ++i) {
    CHECK(store.load(handles[i], scratch)[36] == 100 * i + 36);
    CHECK(store.load(handles[i].part(5, 2), scratch)[1] == 100 * i + 6);
  }
}

TEST_CASE("text is validated, trimmed and normalised") {
  CHECK(first_invalid_byte("aé東😀") == std::string::npos);
  for (const std::string bad : {"\xE9z", "\xC0\x80", "\xED\xA0\x80", "\xE6\x9D", "\xFF"})
    CHECK(first_invalid_byte("é" + bad) == 2);
  CHECK(first_invalid_byte({"a\0b", 3}) == 1);
  CHECK(trimmed(" \t\u00A0a b\u3000\r\n") == "a b");
  CHECK(trimmed("voilà") == "voilà");  // ends in the last byte of a no-break space
  CHECK(trimmed("  ").empty());
  CHECK(nfc("e\u0301") == "\u00E9");
  std::string marks = "e";
  std::string accents;
  for (int i = 0; i < 1000; ++i) {
    marks += "\u0301\u0323";
    accents += "e\u0301";
  }
  CHECK(nfc(marks) == marks);  // sorting them would take quadratic time
  CHECK(nfc(accents).size() == 2000);
  CHECK(case_folded("Straße ÉZ") == "strasse éz");
  CHECK(skeleton("Ｎew-York. ") == "newyork");
}

TEST_CASE("text in messages is harmless, short and readable") {
  CHECK(printable("a\n\t\x1b[1m\xFF\u202Eé") == "a\\n\\t\\x1b[1m\\xff\\u202eé");
  CHECK(display_width("a東e\u0301") == 4);
  CHECK(shortened("abcdef", 6) == "abcdef");
  for (const char* text : {"abcdefghij", "東京東京東京"}) {
    CHECK(shortened(text, 7).ends_with("…"));
    CHECK(display_width(shortened(text, 7)) <= 7);
  }
  CHECK(listed(Strings{"a"}) == "a");
  CHECK(listed(Strings{"a", "b", "c"}, 2) == "a, b and c");
  CHECK(quoted_list(Strings{"a", "b", "c", "d"}, 2) == "'a', 'b' and 2 more");
  CHECK(with_commas(999) == "999");
  CHECK(with_commas(-123456) == "-123,456");
  CHECK(with_commas(1234567) == "1,234,567");
  CHECK(counted(1, "row") == "1 row");
  CHECK(counted(2.5, "row") == "2.5 rows");
}

TEST_CASE("a name matches exactly, else in the only other letter case, else gets a suggestion") {
  const Strings names{"age", "Age", "weight", "caf\u00E9"};
  CHECK(find_name(names, "Age") == 1);
  CHECK(find_name(names, "WEIGHT") == 2);
  CHECK(find_name(names, "cafe\u0301") == 3);
  CHECK(!find_name(names, "AGE"));
  NameIndex index(names);
  for (const char* name : {"Age", "WEIGHT", "cafe\u0301", "AGE", "other"})
    CHECK(index.find(name) == find_name(names, name));
  CHECK(suggestion(names, "wieght") == " Did you mean 'weight'?");
  CHECK(suggestion(names, "smoker").empty());
}

}  // namespace
}  // namespace bayeslogit::testing
