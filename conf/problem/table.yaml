description: your own table, from path=my_table.csv
family: table
record_every: 250
