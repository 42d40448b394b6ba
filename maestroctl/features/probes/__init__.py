"""Whether a host gives each role of a pack its model, its effort and a fresh context.

`wanted` reads the routes from the config, for the roles that packs name. Each gets a probe with a nonce, which the lead
starts as a real subagent. The `recorders` find the workers that had a nonce in the host's own files, and `records`
holds those against the route. `proof` keeps the probes and, once all have passed, what they were run with.

Only fields that the host fills in are evidence. A message's text serves to find a worker, and never to judge it.
"""
