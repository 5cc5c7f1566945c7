"""A short source in each language, by suffix, with its definitions. A dot stands for nesting."""

SAMPLES = {
    "py": (
        "LIMIT Till Till.rate Till.add Till.add.step Money",
        """import os
LIMIT: int = 9
os.umask = 1

@final
class Till(Base):
    rate = 2

    # Adds up.
    @logged
    async def add(self,
                  n):
        total = n
        def step():
            return '''
def quoted():
'''

type Money = int
""",
    ),
    "js": (
        "LIMIT Till Till.rate Till.constructor add sum open",
        """const fs = require("fs");
const LIMIT = 9;
export default class Till {
  rate = 2;
  constructor() {}
}
/** Adds up. */
export const add = (a,
  n) => {
  const total = a + n;
};
Till.prototype.sum = function () {};
module.exports = {
  open() {},
  size: 1,
};
""",
    ),
    "ts": (
        "Shape Shape.area Id Colour Shop Shop.Till Shop.Till.rate Shop.Till.add",
        """import { x } from "y";
export interface Shape {
  area(): number;
}
type Id = string;
enum Colour { Red }
namespace Shop {
  export abstract class Till<T> {
    private rate = 2;
    // Adds up.
    @logged()
    add(n: number): number {
      const total = n;
    }
  }
}
""",
    ),
    "java": (
        "Till Till.LIMIT Till.Till Till.add Till.Shape Till.Shape.area Till.Point",
        """import java.util.List;
public class Till {
  static final int LIMIT = 9;
  public Till() {}
  /**
   * Adds up.
   */
  @Override
  public <T> List<T> add(int n) throws Full {
    int total = n;
  }
  interface Shape {
    int area();
  }
  record Point(int x) {}
}
""",
    ),
    "c": (
        "LIMIT MAX hook point_t till add",
        """#include <stdio.h>
#define LIMIT 9
#define MAX(a, b) a
struct till;
int add(int n);
extern int elsewhere;
static int (*hook)(int);
typedef struct {
  int x;
} point_t;
struct till {
  int n;
};
/* Adds up. */
static char *
add(int n)
{
  struct till total;
}
""",
    ),
    "cpp": (
        "shop shop.Till shop.Till.Till shop.Till.get shop.Till.count shop.Id shop.add",
        """class Other;
namespace shop {
class Till : public Base {
 public:
  Till() : count(0) {}
  int &get() const { return count; }
  void add(int n);
  int count;
};
using Id = int;
// Adds up.
template <class T>
void Till::add(int n) {
  int total = n;
}
}
""",
    ),
    "cs": (
        "Till Till.Limit Till.Total Till.Till Till.Add",
        """using System;
namespace Shop;
public class Till
{
    const int Limit = 9;
    public int Total { get; set; }
    public Till() {}
    /// Adds up.
    [Obsolete]
    public int Add(int n)
    {
        var total = n;
    }
}
""",
    ),
    "go": (
        "Limit Red Green Till Shape Shape.Area Add",
        """package shop
import "fmt"
const Limit = 9
const (
\tRed = iota
\tGreen
)
type Till struct {
\tcount int
}
type Shape interface {
\tArea() int
}
// Adds up.
func (t *Till) Add(n int) {
\tvar total = n
}
""",
    ),
    "rs": (
        "LIMIT Till Till Till.add twice Pinned tests tests.works",
        """use std::fmt;
mod other;
const LIMIT: i32 = 9;
pub struct Till<T> { count: T }
impl<T> ops::Add for shop::Till<T> {
    /// Adds up.
    #[inline]
    fn add(&self, n: i32) {
        let total = n;
    }
}
macro_rules! twice { () => {} }
pinned! {
    struct Pinned;
}
mod tests {
    fn works() {}
}
""",
    ),
    "rb": (
        "Shop Shop.Till Shop.Till.add Shop.Till.LIMIT Shop.Till.open?",
        """require "set"
module Shop
  class Till < Base
    # Adds up.
    def add(n)
      total = n
    end
    LIMIT = 9
    def self.open?
      true
    end
  end
end
""",
    ),
    "php": (
        "Till Till.LIMIT Till.count Till.add Counts open",
        """<?php
namespace Shop;
class Till {
    const LIMIT = 9;
    private int $count = 0;
    /** Adds up. */
    #[Pure]
    public function add($n) {
        $total = $n;
    }
}
trait Counts {}
function open() {}
""",
    ),
    "sh": (
        "LIMIT add open",
        """#!/bin/sh
LIMIT=9
LANG=C sort
# Adds up.
add() {
  total=$1
}
function open { :; }
""",
    ),
    "lua": (
        "LIMIT add open shut",
        """local json = require("json")
local LIMIT = 9
-- Adds up.
function Till:add(n)
  local total = n
end
local function open() end
Till.shut = function() end
""",
    ),
    "kt": (
        "LIMIT Till Till.rate Till.add Shop Shop.shout",
        """import java.util.List
const val LIMIT = 9
data class Till(val count: Int) {
    var rate = 2
    /** Adds up. */
    @Throws(Full::class)
    override fun add(n: Int): Int {
        val total = n
        repeat(n) {
        }
    }
}
object Shop {
    fun <T> List<T>.shout() = 1
}
""",
    ),
    "swift": (
        "limit Till Till.rate Till.init Till Till.add",
        """import Foundation
let limit = 9
final class Till {
    var rate = 2
    init(n: Int) {}
}
extension Till: Shape {
    /// Adds up.
    @objc
    public func add(n: Int) -> Int {
        let total = n
        VStack(spacing: 1) {
        }
    }
}
""",
    ),
    "scala": (
        "Shop Shop.limit Shop.add Shape Shape.area Point",
        """import scala.util.Try
object Shop {
  val limit = 9
  /** Adds up. */
  def add(n: Int): Int = {
    val total = n
  }
}
sealed trait Shape {
  def area: Int
}
case class Point(x: Int)
""",
    ),
    "dart": (
        "limit Till Till.rate Till.add Till.size main",
        """import 'dart:io';
const limit = 9;
class Till {
  final int rate = 2;
  /// Adds up.
  @override
  Future<int> add(int n) async {
    var total = n;
  }
  int get size => 1;
}
void main() {}
""",
    ),
    "ps1": (
        "Add-Sale Till",
        """# Adds up.
function Add-Sale {
    $total = 1
}
class Till {
    [int]$Rate
}
""",
    ),
    "r": (
        "add as.till",
        """library(stats)
#' Adds up.
add <- function(n) {
  total <- sum(n)
  if (total) {
  }
}
as.till = function(x) x
""",
    ),
    "sql": (
        "sales add_sale",
        """CREATE TABLE IF NOT EXISTS shop.sales (
  amount int
);
-- Adds up.
create or replace function add_sale(n int)
returns int as $$
begin
  return total;
end;
$$ language plpgsql;
SELECT 1;
""",
    ),
}
