nodes:
  - {id: ping, instruction: Ping, next: pong}
  - {id: pong, instruction: Pong, next: ping}
