#include "bayeslogit/analysis/model/model_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

ModelLock::ModelLock(std::string path, const std::function<void()>& on_wait) : path_(std::move(path)) {
  // Saving renames a new file into place, so the file that was waited for may no longer be the model.
  for (int mode = LOCK_EX | LOCK_NB;;) {
    file_ = File(open(path_.c_str(), O_RDWR | O_CLOEXEC), path_);
    if (file_.descriptor() >= 0 && flock(file_.descriptor(), mode) == 0) {
      if (holds_current_file()) return;
    } else if (errno == EWOULDBLOCK) {
      mode = LOCK_EX;
      on_wait();
    } else if (errno != EINTR) {
      fail(Fault::data, "cannot lock {}: {}. Save to another file with {}.", printable(path_), describe_error(errno),
           Option{"output"});
    }
  }
}

bool ModelLock::holds_current_file() const {
  struct stat held {};
  struct stat named {};
  return fstat(file_.descriptor(), &held) == 0 && stat(path_.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

void ModelLock::require_unchanged() const {
  if (holds_current_file()) return;
  fail(Fault::data, "{} was replaced during this update, so nothing was saved. Run the update again.",
       printable(path_));
}

}  // namespace bayeslogit
