from hivehub.cli import main

main(prog_name="hivehub")
