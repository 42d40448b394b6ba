inputs:
  name: {required: true}
nodes:
  - {id: write, instruction: Write., artifact: "docs/${inputs.name}.md"}
