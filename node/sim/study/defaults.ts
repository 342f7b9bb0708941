export const STUDY_DEFAULTS = { hosts: 3, speeds: [1, 1.25, 1.6], peakShare: 0.9, maxDelaySeconds: 2, seed: 1 };
