from pybpe.cli import main

main()
