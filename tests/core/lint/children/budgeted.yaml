budget: {cost_usd: 5, steps: none, time: 1h}
nodes: [{id: work, instruction: Work.}]
