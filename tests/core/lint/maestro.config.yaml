commands:
  test: make test
models:
  aliases: {fast: small-1}
