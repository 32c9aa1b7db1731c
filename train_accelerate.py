"""accelerate launch train_accelerate.py --recipe NAME_OR_YAML --dataset DIR_OR_ID... --output-dir DIR"""

from cot3dref.training.launch import main

if __name__ == "__main__":
    raise SystemExit(main())
