#include "kernels/convert/jobs.h"

#include "kernels/runs/launch.h"

namespace framepipe {

void run_job(Stream& stream, const MixPlanes& job) {
  if (job.sources[0].x_step.shift < 0) {
    launch(stream, extent_of(job.target), Mix<true>{job});
  } else {
    launch(stream, extent_of(job.target), Mix<false>{job});
  }
}

void run_job(Stream& stream, const DrawCoefficients& job) {
  launch(stream, extent_of(job.target), job);
}

void run_job(Stream& stream, const MoveSamples& job) { launch(stream, extent_of(job.target), job); }

void run_job(Stream& stream, const Interleave& job) {
  if (job.interleaved.type == SampleType::kF32) {
    launch(stream, extent_of(job.interleaved), InterleaveFloats{job});
  } else {
    launch(stream, extent_of(job.planes[0]), job);
  }
}

}  // namespace framepipe
