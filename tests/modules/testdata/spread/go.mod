module example.com/spread

go 1.26.0
