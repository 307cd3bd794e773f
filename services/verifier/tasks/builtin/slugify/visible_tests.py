assert slugify("Hello World") == "hello-world"
assert slugify("Go 2: the plan") == "go-2-the-plan"
assert slugify("  padded  ") == "padded"
