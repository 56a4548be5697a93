. ./rates.rb
test $VAT -eq 20
