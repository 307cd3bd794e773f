# Compiles a C++ program, and compares its output on each case in a folder.
set -e
g++ -std=gnu++20 -O2 -o ./main "$1"
for input in "$2"/*.in; do
	./main <"$input" >output
	read -r got <output
	read -r expected <"${input%.in}.out"
	[ "$got" = "$expected" ]
done
