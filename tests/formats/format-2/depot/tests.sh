echo 1..1
if [ -s price.txt ]; then echo "ok 1 - has a price"; else echo "not ok 1 - has a price"; exit 1; fi
