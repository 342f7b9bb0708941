import type { CpuCurve } from './cpu-curve.ts';

/** Measured under RAPL caps on Mandelbrot by Ł. Szurek (LukeSzu/rapl-master-thesis). Speed 0 is extrapolated. */
export const XEON_4316: CpuCurve = [
  { speed: 0, watts: 45.5 },
  { speed: 0.406, watts: 59.9 },
  { speed: 0.667, watts: 74.9 },
  { speed: 0.834, watts: 89.8 },
  { speed: 0.955, watts: 104.7 },
  { speed: 0.992, watts: 119.7 },
  { speed: 1, watts: 135.8 },
];

/** Measured under RAPL caps on sysbench by A. Tarara (Green Coding Solutions, 2023). Speed 0 is extrapolated. */
export const XEON_E3_1240L: CpuCurve = [
  { speed: 0, watts: 1.5 },
  { speed: 0.281, watts: 5.1 },
  { speed: 0.617, watts: 10.2 },
  { speed: 0.808, watts: 15 },
  { speed: 0.946, watts: 20 },
  { speed: 1, watts: 22.5 },
];

/**
 * Flink's Nexmark query 1 at fixed frequencies, derived from H. Dong and others (EEStrmCmptng/dataset). It is the only
 * curve here of a stream job: nearly straight, and not quite convex.
 */
export const FLINK_Q1: CpuCurve = [
  { speed: 0, watts: 31.9 },
  { speed: 0.487, watts: 61 },
  { speed: 0.527, watts: 63.8 },
  { speed: 0.565, watts: 67.1 },
  { speed: 0.609, watts: 70.8 },
  { speed: 0.654, watts: 73.7 },
  { speed: 0.683, watts: 77.2 },
  { speed: 0.733, watts: 80.5 },
  { speed: 0.766, watts: 85.2 },
  { speed: 0.82, watts: 88 },
  { speed: 0.895, watts: 95.3 },
  { speed: 0.922, watts: 98.8 },
  { speed: 0.959, watts: 102.8 },
  { speed: 0.969, watts: 105.6 },
  { speed: 1, watts: 108.4 },
];
