# An example for `wattmesh plan config/plan.yaml`, with made-up figures. docs/reference/plan.md explains every key.

# The job's name as the agents know it, and the records a second to plan for.
name: clicks
rate: 12000

# A profile says what an operator does with one slot to itself. Percentages are of that slot.
operators:
  - name: read
    profile:
      - { threads: 1, rate: 20000, cpuPercent: 60, memoryPercent: 15 }
  - name: parse
    inputs: [read]
    selectivity: 0.9 # one record in ten is dropped
    profile:
      - { threads: 1, rate: 4000, cpuPercent: 90, memoryPercent: 20 }
  - name: locate # waits on a database, so more threads in a slot help, up to a point
    inputs: [parse]
    profile:
      - { threads: 1, rate: 500, cpuPercent: 12, memoryPercent: 24 }
      - { threads: 4, rate: 1900, cpuPercent: 42, memoryPercent: 35 }
      - { threads: 10, rate: 4500, cpuPercent: 95, memoryPercent: 55 }
      - { threads: 20, rate: 4100, cpuPercent: 100, memoryPercent: 85 }
  - name: count
    inputs: [{ from: parse, share: 0.5 }, locate]
    profile:
      - { threads: 1, rate: 18000, cpuPercent: 70, memoryPercent: 40 }

# Leave the curves out, and pass --learned, to use those that the agents have learned.
hosts:
  - name: host-1
    slots: 8
    staticWatts: 25 # the whole machine when idle
    curve: &server
      origin: modelled
      idleWatts: 8
      points:
        - { throughput: 4000, watts: 18 }
        - { throughput: 7000, watts: 30 }
        - { throughput: 10000, watts: 54 }
        - { throughput: 13000, watts: 95 }
  - { name: host-2, slots: 8, staticWatts: 25, curve: *server }
  - { name: host-3, slots: 8, staticWatts: 40, curve: *server }
