# A program for session.test.mjs.
def double(n):
    return n * 2

def main(limit):
    total = 0
    i = 0
    unused = 7
    while i < limit:
        total = double(i) + total
        i = i + 1
    print(total)

main(1000000000000)
