/** Faults of the product that the simulation finds and that are not yet mended. `soak --with NAME` lets it meet one. */
export const OPEN_FAULTS = {
  'emptied-folder': 'the originals are lost with the data folder while a limit of ours is in force',
  'full-disk-budget': 'with no room for the journal, a limit is not moved to its allowance, even after a reboot',
  'clamped-allowance': 'where a write of an allowance is clamped, the value that it leaves passes for the original',
  'raise-in-breach': 'a host that has overrun its allowance keeps those watts reserved, and is raised into them',
  'status-as-asked': 'status shows the limit asked for, though a rival holds it lower or a small raise was ignored',
  'published-raise': 'under a published strategy, a late host leaves raising to a leader that still answers',
  'stalled-counter': 'one low reading of the energy counter takes the floor with it',
};
export type OpenFault = keyof typeof OPEN_FAULTS;
