#include "libsort/tune/advice.h"

#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

using std::to_string;

class Adviser {
 public:
  explicit Adviser(const Prediction& prediction)
      : prediction_(prediction),
        workload_(prediction.workload),
        profile_(prediction.profile),
        present_(prediction.forecast),
        settings_(present_.first.settings) {}

  std::vector<std::string> advise() && {
    if (present_.files > 0) return advise_on_files();
    if (spills(present_) > 0) {
      on_record_percent();
      on_spill_percent();
      on_factor();
      on_buffer();
    }
    if (present_.shuffle) on_shuffle(*present_.shuffle);
    if (advice_.empty()) {
      advice_.emplace_back(spills(present_) == 0 && !reduces_spill()
                               ? "Everything fits in the buffer, so the settings of spills and "
                                 "merges make no difference."
                               : "Each record is spilled at most once. No other setting of the "
                                 "buffer or the merge would move much less.");
    }
    on_limit();
    return std::move(advice_);
  }

 private:
  static std::size_t spills(const Forecast& it) { return it.stats.spills.size(); }
  static std::string factor_for(std::size_t inputs) {
    return to_string(std::clamp<std::size_t>(inputs, 2, 1'000'000));
  }
  [[nodiscard]] std::string bytes_saved_by(const Forecast& other) const {
    return format_bytes(minus(present_.moved_bytes(), other.moved_bytes())) + " less";
  }

  [[nodiscard]] std::vector<std::string> advise_on_files() const {
    if (present_.passes < 2) return {"One merge takes all the files, so nothing is written twice."};
    const std::string factor = factor_for(present_.files);
    const std::optional<Forecast> wider = with({{"io.sort.factor", factor}});
    if (wider && wider->passes < present_.passes) {
      return {"--batch-size " + factor + " would move " + bytes_saved_by(*wider) + "."};
    }
    return {
        "A larger -S, or a higher limit on open files (ulimit -n), would let one merge take more "
        "files."};
  }

  [[nodiscard]] bool reduces_spill() const {
    return present_.shuffle &&
           present_.shuffle->merges.size() + present_.shuffle->outputs_to_disk > 1;
  }

  [[nodiscard]] std::optional<Forecast> with(const Point& point) const {
    try {
      return forecast(workload_.at(point), profile_);
    } catch (const Error&) {
      return std::nullopt;  // It does not fit, so it is no advice.
    }
  }
  [[nodiscard]] bool has_fewer_spills(const std::optional<Forecast>& other) const {
    return other && spills(*other) * 10 <= spills(present_) * 8;
  }
  [[nodiscard]] std::string cut_to(const Forecast& other) const {
    return " would cut " + counted(spills(present_), "spill") +
           (present_.maps > 1 ? " in all maps" : "") + " to " +
           (spills(other) == 0 ? "none" : to_string(spills(other))) + ".";
  }

  void on_record_percent() {
    if (!settings_.record_percent) return;
    const double metadata_bytes = sizeof(Entry);
    const double ideal =
        metadata_bytes / (metadata_bytes + profile_.record_bytes + profile_.words * sizeof(Word));
    const std::string percent = fixed(std::clamp(ideal, 0.001, 0.99), ideal < 0.095 ? 3 : 2);
    const std::optional<Forecast> other = with({{"io.sort.record.percent", percent}});
    if (!has_fewer_spills(other)) return;
    advice_.push_back((*settings_.record_percent < ideal ? "Metadata" : "Data") +
                      (" fills first: a record percent of " + percent) + cut_to(*other) +
                      " Left at auto, it suits any records.");
  }

  void on_spill_percent() {
    const bool is_chosen = workload_.kind == Kind::sort && !workload_.sort.settings.spill_percent;
    if (is_chosen || settings_.spill_percent >= 0.8) return;
    const std::optional<Forecast> other = with({{"io.sort.spill.percent", "0.8"}});
    if (has_fewer_spills(other))
      advice_.push_back("Spills start early: a spill percent of 0.8" + cut_to(*other));
    if (settings_.spill_percent < 0.5 && settings_.threads > 1U) {
      advice_.emplace_back(
          "Under a spill percent of 0.5, spills that are slower than collection grow, so there may "
          "be "
          "fewer than predicted.");
    }
  }

  void on_factor() {
    if (present_.passes < 2) return;
    const std::string factor = factor_for(present_.first.spills.size() + 1);
    const std::optional<Forecast> other = with({{"io.sort.factor", factor}});
    if (other && other->passes < present_.passes) {
      advice_.push_back("Runs are merged in " + counted(present_.passes, "pass") +
                        ": io.sort.factor=" + factor + " would need " + to_string(other->passes) +
                        ", and move " + bytes_saved_by(*other) + ".");
    } else if (std::ranges::any_of(prediction_.resources.temp_disks, &DiskModel::seek_seconds)) {
      advice_.push_back(
          "Runs are merged in " + counted(present_.passes, "pass") +
          ", since a wider merge would seek too often; more memory would let it be wider.");
    } else {
      advice_.push_back("Memory, not the factor, makes " + counted(present_.passes, "pass") +
                        " of merging necessary; more memory or a smaller spillway.spill.block.kb "
                        "would widen them.");
    }
  }

  // The least size, by doubling, at which nothing spills; or failing that, a pass is saved.
  void on_buffer() {
    const bool is_sort = workload_.kind == Kind::sort;
    const bool is_fixed = !is_sort || workload_.sort.settings.buffer_bytes;
    const std::uint64_t now =
        (is_fixed ? settings_.buffer_bytes : settings_.memory_bytes).value_or(0) / kMiB;
    const std::uint64_t most = prediction_.resources.memory_bytes / 2 / kMiB;
    for (std::uint64_t mib = std::bit_ceil(now + 1); mib <= most; mib *= 2) {
      const std::optional<Forecast> other =
          with({{is_fixed ? "io.sort.mb" : std::string(kMemory), to_string(mib)}});
      if (!other) return;
      if (other->passes >= present_.passes) continue;
      advice_.push_back((is_fixed ? "io.sort.mb=" + to_string(mib) : "-S " + to_string(mib) + "M") +
                        cut_to(*other));
      return;
    }
  }

  void on_shuffle(const mapreduce::ShuffleStats& shuffle) {
    if (shuffle.outputs_to_disk > 0) {
      advice_.push_back(to_string(shuffle.outputs_to_disk) + " of each reduce's " +
                        counted(present_.maps, "input") +
                        " are too large for its memory, and go straight to disk: more reducers or "
                        "smaller splits would make them fit.");
    }
    const std::string factor = factor_for(shuffle.merges.size() + shuffle.outputs_to_disk + 1);
    const std::optional<Forecast> wider = with({{"io.sort.factor", factor}});
    if (present_.passes < 2 && wider && wider->moved_bytes() * 20 < present_.moved_bytes() * 19) {
      advice_.push_back("Reduces merge their runs more than once: io.sort.factor=" + factor +
                        " would move " + bytes_saved_by(*wider) + ".");
    }
    const std::optional<Forecast> kept = with({{"mapreduce.reduce.input.buffer.percent", "1"}});
    if (kept && kept->moved_bytes() * 20 < present_.moved_bytes() * 19) {
      advice_.push_back(
          "Reduces write their memory to disk before they reduce: "
          "mapreduce.reduce.input.buffer.percent=1 would move " +
          bytes_saved_by(*kept) + ", if the reducer needs little memory itself.");
    }
  }

  void on_limit() {
    const bool may_compress = !settings_.may_compress_spills && !settings_.compress_spills;
    switch (std::ranges::max(prediction_.phases, {}, &PhaseTime::seconds).limit) {
      case Limit::temp_disks:
        advice_.push_back(
            std::string(
                "The disks set the pace: each further -T on a disk of its own adds its speed") +
            (may_compress ? ", and compressed spills would move less." : "."));
        break;
      case Limit::temp_seeks:
        advice_.emplace_back(
            settings_.io == IoBackend::sync
                ? "Seeks set the pace: --io uring would read and write in longer stretches."
                : "Seeks set the pace: more memory would read and write in longer stretches.");
        break;
      case Limit::temp_latency:
        advice_.emplace_back(
            "Threads wait for each request: --io uring would keep the disks busy meanwhile.");
        break;
      default:
        break;
    }
  }

  const Prediction& prediction_;
  const Workload& workload_;
  const Profile& profile_;
  const Forecast& present_;
  const Settings& settings_;
  std::vector<std::string> advice_;
};

}  // namespace

std::vector<std::string> advise(const Prediction& prediction) {
  return Adviser(prediction).advise();
}

}  // namespace spillway::tune
