nodes:
	- id: work
